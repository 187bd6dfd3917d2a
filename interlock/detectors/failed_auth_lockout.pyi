from . import failed_auth_lockout as failed_auth_lockout
