from . import egress_rate_limiter as egress_rate_limiter
