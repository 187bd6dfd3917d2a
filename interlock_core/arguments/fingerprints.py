"""One hash for equal data, whatever the order of its keys."""

from __future__ import annotations

import json
from collections.abc import Mapping, Set
from typing import Any

from .forms import view_of


def fingerprint(data: object, key: bytes | None = None) -> str:
    """The SHA-256, or with a key the HMAC-SHA256, of the data as JSON with sorted keys and no spaces."""
    import hashlib
    import hmac

    text = json.dumps(plain(data), sort_keys=True, separators=(",", ":")).encode()
    return (hashlib.sha256(text) if key is None else hmac.new(key, text, "sha256")).hexdigest()


def plain(data: Any) -> Any:
    """Any object as JSON data."""
    if type(data) in (str, int, float, bool, type(None)):
        return data
    if isinstance(data, Mapping):
        return {key if type(key) is str else repr(key): plain(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [plain(item) for item in data]
    if isinstance(data, Set):
        return sorted(map(plain, data), key=repr)
    return [plain(view.content) for view in view_of(data)] or repr(data)
