from . import private_ip_egress_guard as private_ip_egress_guard
