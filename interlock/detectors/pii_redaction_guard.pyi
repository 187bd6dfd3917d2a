from . import pii_redaction_guard as pii_redaction_guard
