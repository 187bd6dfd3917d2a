"""The command line that an agent runs as its hook, written so that the agent's shell cannot change its meaning."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

from . import launcher

_OURS = r"interlock[/\\]hooks[/\\]launcher\.py|(?:^|[\s/\\])interlock(?:\.exe)?['\"]? hook "
# A shell's own statuses, as for a Python that has gone, would let the call run. The whole line is one simple command,
# because the user's shell may be any, and Cursor may append a here-document to it.
_SH = (
    """/bin/sh -c '"$@" || { [ $? = 2 ] || echo "The Interlock hook did not start. Run: interlock hook install $0, """
    """or remove it from the settings." >&2; exit 2; }' """
)
_POWERSHELL_END = "; if (-not $?) { exit 2 }"
_RELEASED_END = r" \|\| \{ \[ \$\? = 2 \] \|\| echo '[^']*' >&2; exit 2; \}\Z"  # of the commands that 0.2.0 installed


def program() -> list[str]:
    """Without `site`, and deaf to the project's own modules and PYTHON variables."""
    return [sys.executable, "-E", "-P", "-S", os.path.abspath(launcher.__file__)]


def command(agent: str, options: Sequence[str], *, windows: bool = os.name == "nt") -> str:
    words = [*program(), agent, *options]
    if not windows:
        return _SH + shlex.join([agent, *words])
    if agent == "cursor":  # it adds PowerShell's call operator itself
        return subprocess.list2cmdline(words)
    return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in words) + _POWERSHELL_END


def is_ours(line: str) -> bool:
    """Not a command of the user's that runs ours among other things."""
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "", line := _bare(line))
    return bool(re.search(_OURS, line)) and not re.search(r"[;&|\n]", unquoted)


def is_outdated(line: str) -> bool:
    return bool(re.search(_RELEASED_END, line))


def options_in(line: str, agent: str) -> list[str]:
    """The words after the agent's name in a command of ours."""
    try:
        if line.endswith(_POWERSHELL_END):
            words = [word.replace("''", "'") for word in re.findall(r"'((?:[^']|'')*)'", line)]
        else:
            words = [word.strip('"') for word in shlex.split(_bare(line), posix=os.name != "nt")]
        return words[words.index(agent) + 1 :]
    except ValueError:
        return []


def _bare(line: str) -> str:
    """The program and its arguments alone."""
    if line.startswith(_SH):
        return line.removeprefix(_SH).partition(" ")[2]
    return re.sub(_RELEASED_END, "", line.removeprefix("& ").removesuffix(_POWERSHELL_END))
