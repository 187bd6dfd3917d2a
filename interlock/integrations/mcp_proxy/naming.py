"""A server's default name, which keys its baseline. It is logged and stored, so it holds no secret."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from hashlib import sha256
from urllib.parse import urlsplit

_LAUNCHER = r"npx|bunx|uvx|uv|pipx|node|bun|deno|python[\d.]*"
_BEFORE_THE_SERVER = frozenset({"-y", "--yes", "-q", "-u", "-m", "run"})
# Left out of the digest too, so that a new token does not start a new baseline.
_CREDENTIALS = (
    r"(?i)(?<=://)[^/\0]*@"
    r"|(?<=[\0?&])(?=[\w-]*(?:token|key|secret|passw|auth|credential|signature))(?:[\w-]+[=:]|-[\w-]+\0(?!-))[^\0&]*"
)


def name_of_command(command: Sequence[str]) -> str:
    """The program, or the package or script that a launcher runs. The digest tells apart its configurations."""
    label = os.path.basename(command[0])
    if re.fullmatch(_LAUNCHER, label.removesuffix(".exe")):
        first = next((word for word in command[1:] if word not in _BEFORE_THE_SERVER), "")
        if re.fullmatch(r"@?[\w./][\w./@-]*", first):
            label = os.path.basename(first)
    # `server.py` in two folders is two servers.
    words = [os.path.abspath(word) if os.path.isfile(word) else word for word in command]
    return f"{label}-{_digest(words)}"


def name_of_url(url: str) -> str:
    return f"{urlsplit(url).hostname}-{_digest([url])}"


def _digest(words: Sequence[str]) -> str:
    return sha256(os.fsencode(re.sub(_CREDENTIALS, "", "\0".join(words)))).hexdigest()[:8]
