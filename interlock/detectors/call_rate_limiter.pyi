from . import call_rate_limiter as call_rate_limiter
