"""The text that is kept of a result: what a model could read in it, and no images or other binary data."""

from __future__ import annotations

import json
import re
from binascii import a2b_base64

from interlock_core import plain

_BLOB = 4096  # binary data that is shorter than this is not worth finding
_PROBE = 1000
_BASE64 = re.compile(rf"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{{{_BLOB},}}+=*")
_BAD_BYTE = re.compile("[\udc80-\udcff]")  # Python's escape for a byte that is not UTF-8
_LEGIBLE = re.compile(r"(?:(?!\\u00)[\t\n -~\xa0-\ud7ff]){16,}")
_encode = json.JSONEncoder(ensure_ascii=False).encode


def as_json(data: object) -> str:
    return _encode(plain(data))


def without_binary(text: str) -> str:
    if len(text) < _BLOB:
        return text
    probes = [text[at : at + _PROBE] for at in range(0, len(text), _BLOB // 2)]
    if not text.isascii() and any(len(_BAD_BYTE.findall(probe)) > _PROBE // 10 for probe in probes[::8]):
        return "\n".join(_LEGIBLE.findall(text))
    return _BASE64.sub(_if_text, text) if any(" " not in probe for probe in probes) else text


def _if_text(run: re.Match[str]) -> str:
    """Encoded text is kept, since it may name a target."""
    data = a2b_base64(run[0].rstrip("=")[: len(run[0].rstrip("=")) // 4 * 4])
    is_text = len(data.decode(errors="ignore").encode()) > 0.9 * len(data)
    return run[0] if is_text else "[binary data]"
