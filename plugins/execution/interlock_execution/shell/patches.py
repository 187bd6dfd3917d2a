"""The files that a patch in apply_patch's format changes."""

import re

from interlock_core import Role, Value

_HEADER = r"(?m)^\s*\*\*\* (?:(?P<delete>Delete File)|Add File|Update File|Move to):[ \t]*(?P<path>[^\r\n]*\S)"


def patched_files(value: Value) -> list[Value]:
    return [
        value.derive(found["path"], Role.DELETE_PATH if found["delete"] else Role.WRITE_PATH, at=found.span("path"))
        for found in re.finditer(_HEADER, value.text)
    ]
