"""The files that a patch changes, in apply_patch's format or as a unified diff."""

import re

from interlock_core import Command, Role, Value

# In a command line, a patch may also open with a quote and break its lines with escapes.
_HEADER = (
    r"(?m)(?:^|(?<=\\n)|(?<=['\"]))"
    r"(?:[ \t]*\*\*\* (?:(?P<delete>Delete File)|Add File|Update File|Move to):[ \t]*|(?:\+\+\+|---) (?:[ab]/)?)"
    r"(?!/dev/null)(?P<path>(?:(?!\\n[-+@*])[^\t\r\n])++)"
)


def is_patcher(command: Command) -> bool:
    return command.program in ("apply_patch", "applypatch", "patch") or (
        command.program == "git" and not {"apply", "am"}.isdisjoint(command.args[:4])
    )


def patched_files(value: Value) -> list[Value]:
    return [
        value.derive(
            found["path"].rstrip(), Role.DELETE_PATH if found["delete"] else Role.WRITE_PATH, at=found.span("path")
        )
        for found in re.finditer(_HEADER, value.text)
        if found["path"].strip()
    ]
