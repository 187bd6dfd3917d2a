from . import network_egress_guard as network_egress_guard
