"""Triggers for words so common that parsing every command with one would be slow. Each skips the harmless uses."""

import re
from collections.abc import Iterable

from interlock_core import END, START, Pattern, words

_QUOTES = r"""(?:['"]|\\\n?)*+"""
_REST = "(?s:.*)"  # one match is enough to trigger the reader
_LOOKS = r"(?:ls|cat|head|tail|wc|grep|stat|file|du|df|which|readlink|cut|diff)"
_PLAIN = r"(?:[^;&|<>`$(\n]|2>/dev/null|2>&1){0,200}"
# The whole command line is one short pipeline of programs that only read.
_ONLY_LOOKING = rf"(?<=\A{_LOOKS} {_PLAIN}){_PLAIN}+(?:\| ?{_LOOKS}\b{_PLAIN}+){{0,4}}\Z"


def _spelled(names: Iterable[str]) -> str:
    """A trigger is searched for in the raw command, where quotes may stand between any two letters."""
    return "(?:" + "|".join(_QUOTES.join(map(re.escape, name)) for name in names) + ")"


def program_cue(names: str, *, unless: str) -> Pattern:
    """Triggers on these programs, unless their arguments begin with a match of `unless`."""
    return Pattern(rf"(?<![A-Za-z0-9.]){_spelled(names.split())}{END}(?! +(?:{unless})){_REST}", words(names))


def path_cue(names: Iterable[str], *, before: str = "", after: str = "") -> Pattern:
    """Triggers on these parts of a path, unless the command only reads. `before` and `after` are look-arounds."""
    names = list(names)
    source = rf"{START}{before}{_spelled(names)}{END}{after}(?!{_ONLY_LOOKING}){_REST}"
    return Pattern(source, [f" {name} " for name in names])


def operand_cue(names: str, *, reaching: str) -> Pattern:
    """Triggers on these programs, unless the whole command line is short and nothing in it matches `reaching`."""
    harmless = rf"(?<=\A(?:(?!{reaching}).){{0,300}})(?:(?!{reaching}).){{0,300}}+\Z"
    return Pattern(rf"{START}{_spelled(names.split())}{END}(?!{harmless}){_REST}", words(names))
