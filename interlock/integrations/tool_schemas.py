"""What a tool's schema and MCP annotations add to role inference. They are a server's claims, so they only add."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from interlock_core import Tool

_FORMATS = {
    **dict.fromkeys(["uri", "url", "iri", "hostname", "idn-hostname", "ipv4", "ipv6"], "url"),
    **dict.fromkeys(["path", "file-path", "directory-path"], "read_path"),
    **dict.fromkeys(["application/x-sh", "text/x-shellscript"], "command"),
    "application/sql": "sql",
}
# Only what a description opens by calling the value, since further on it may speak of anything.
_DESCRIBED = (
    r"(?i)(?:(?:the|an?|full|absolute|relative|raw|local|target|remote)\s+){0,3}(?:"
    r"(?P<command>(?:shell|bash|terminal|powershell) (?:command|script)|command(?: line)? to (?:run|execute))|"
    r"(?P<sql>sql (?:query|statement|to))|(?P<url>ur[li]s?\b)|"
    r"(?P<read_path>(?:file ?|directory |folder )path|path (?:to|of) (?:the |an? )?(?:\w+ )?(?:file|folder|directory)))"
)
_DEEPEST = 8


def tool_from_schema(schema: object, annotations: Mapping[str, Any] | None = None) -> Tool | None:
    """Hints from a JSON Schema of arguments and from annotations in their wire spelling; None if there are none."""
    claims = annotations or {}
    changes = claims.get("readOnlyHint") is False or (
        claims.get("destructiveHint") is True and not claims.get("readOnlyHint")
    )
    hints = dict(_hints(schema, 0))
    return Tool(hinted_effects=["writes"] * changes, hinted_roles=hints) if changes or hints else None


def _hints(schema: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(schema, Mapping) and depth < _DEEPEST:
        if isinstance(properties := schema.get("properties"), Mapping):
            yield from ((str(key), role) for key, each in properties.items() if (role := _role(each)))
        schema = list(schema.values())
    if isinstance(schema, list) and depth < _DEEPEST:
        for inner in schema:
            yield from _hints(inner, depth + 1)


def _role(described: object) -> str | None:
    if not isinstance(described, Mapping):
        return None
    choices = described.get("anyOf")
    forms = [described, described.get("items"), *(choices if isinstance(choices, list) else ())]
    names = (
        str(form.get(key)) for form in forms if isinstance(form, Mapping) for key in ("format", "contentMediaType")
    )
    said = re.match(_DESCRIBED, str(described.get("description", "")))
    return next(filter(None, map(_FORMATS.get, names)), said.lastgroup if said else None)
