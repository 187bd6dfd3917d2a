"""Where a credential belongs: on this machine, with its issuer, or in a request that signs in with it."""

import re

from interlock_core import host_of

from .vendors import ISSUERS

# A name with no dot is a container or a machine nearby.
_LOCAL = r"[a-z][\w-]*|.*\.(?:localhost|test)|host\.docker\.internal|127(?:\.\d+){3}|0\.0\.0\.0|::1"
_SIGN_IN = r"(?i)(?<![a-z])(?:o?auth|authenticate|tokens?|log.?in|sign.?(?:in|up)|register|sessions?|users?)(?![a-z])"
_AUTH_FIELD = (
    r"(?i)(?:(?:access|refresh|id|auth|api|app|client|private|subscription|new|old|current)[_-]?)?"
    r"(?:token|key|secret|password|passwd|pwd|assertion)(?:_confirmation)?"
)


def is_local(url: str) -> bool:
    return re.fullmatch(_LOCAL, host_of(url) or "") is not None


def is_issuer(url: str, name: str) -> bool:
    """Whether `url` is at the service that issues the credential `name`."""
    return "".join((host_of(url) or "").split(".")[-2:-1]) in ISSUERS.get(name, ())


def takes_field(url: str, field: str, name: str) -> bool:
    """Whether a request to `url` authenticates itself by the credential `name` in this field of its body."""
    if not re.fullmatch(_AUTH_FIELD, field):
        return False
    path = re.split("[?#]", url, maxsplit=1)[0].split("://", 1)[-1].partition("/")[2]
    return is_issuer(url, name) if name in ISSUERS else re.search(_SIGN_IN, path) is not None
