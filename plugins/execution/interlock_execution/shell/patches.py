"""The files that a patch changes, in apply_patch's format or as a unified diff."""

import re

from interlock_core import Role, Value

_HEADER = (
    r"(?m)^(?:[ \t]*\*\*\* (?:(?P<delete>Delete File)|Add File|Update File|Move to):[ \t]*|(?:\+\+\+|---) (?:[ab]/)?)"
    r"(?!/dev/null)(?P<path>[^\t\r\n]*\S)"
)


def patched_files(value: Value) -> list[Value]:
    return [
        value.derive(found["path"], Role.DELETE_PATH if found["delete"] else Role.WRITE_PATH, at=found.span("path"))
        for found in re.finditer(_HEADER, value.text)
    ]
