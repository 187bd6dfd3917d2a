"""Environment variables in a policy's paths and URLs, written as ${NAME}."""

from __future__ import annotations

import os
import re

from interlock_core import PolicyError

_VARIABLE = r"\$\{(\w+)\}"
_OTHER_SPELLING = r"(?:^|[/\\])(\$(\w+)|%(\w+)%)"


def variables_in(text: str) -> list[str]:
    return re.findall(_VARIABLE, text)


def expanded(text: str, where: str, *, is_strict: bool = True) -> str:
    """With `is_strict`, $NAME and %NAME% are refused, since they would silently make a folder of that name."""
    if is_strict and (other := re.search(_OTHER_SPELLING, text)):
        raise PolicyError(f"{where}: write {other[1]} as ${{{other[2] or other[3]}}}")
    if unset := [name for name in variables_in(text) if not os.environ.get(name)]:
        raise PolicyError(f"{where}: the environment variable {unset[0]} is not set")
    return re.sub(_VARIABLE, lambda variable: os.environ[variable[1]], text)
