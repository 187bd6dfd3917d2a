"""The HTTP headers in which the newer protocol repeats parts of a request. They are made from what is really sent."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from .wire import Message

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


def version_of(message: Message) -> str | None:
    """The revision that a request of the newer protocol names."""
    meta = (message.get("params") or {}).get("_meta")
    version = meta.get("io.modelcontextprotocol/protocolVersion") if isinstance(meta, dict) else None
    return _value(version) if isinstance(version, str) else None


def mirrored(message: Message, schemas: Mapping[str, Any]) -> dict[str, str]:
    if (method := message.get("method")) is None:
        return {}
    params, headers = message.get("params") or {}, {"Mcp-Method": _value(method)}
    name = params.get("taskId" if method.startswith("tasks/") else _NAMED_BY.get(method))
    if isinstance(name, str):
        headers["Mcp-Name"] = _value(name)
        if method == "tools/call":
            headers.update(_parameters(schemas.get(name), params.get("arguments")))
    return headers


def is_header_name(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) is not None


def _parameters(schema: object, value: object) -> Iterator[tuple[str, str]]:
    if not isinstance(schema, dict):
        return
    if is_header_name(name := schema.get("x-mcp-header")) and isinstance(value, str | int | float):
        yield f"Mcp-Param-{name}", _value(value if isinstance(value, str) else json.dumps(value))
    if isinstance(properties := schema.get("properties"), dict) and isinstance(value, dict):
        for key, inner in properties.items():
            yield from _parameters(inner, value.get(key))


def _value(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and not re.fullmatch(r"=\?base64\?.*\?=", text):
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
