from . import credential_egress_guard as credential_egress_guard
