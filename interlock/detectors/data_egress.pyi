from . import network_egress_guard as network_egress_guard
from . import pii_redaction_guard as pii_redaction_guard
from . import sensitive_path_guard as sensitive_path_guard
