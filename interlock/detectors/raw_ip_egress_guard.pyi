from . import raw_ip_egress_guard as raw_ip_egress_guard
