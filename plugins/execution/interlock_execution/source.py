"""The source reader: a script without its comments and plain strings, under whatever role its tool gave it."""

import re

from interlock_core import Hit, Reader, Role, Value

_CODE_KEY = r"(?i)(?:\w*[_-]|source|python|js)?(?:code|source|snippet|script|program|expression|expr|python|cell)s?"
_ONLY_READS = r"(?i)search|grep|lint|format|explain|review"
# In Python // divides, so it opens a comment only where no operand can stand before it.
_TEXT = r"""(?msx) (?<![^\s;])\#[^\n]*+ | (?:^[ \t]*+|(?<=[;{])[ \t]*+)(?://[^\n]*+|/\*.*?(?:\*/|\Z))
  | (?P<prefix>(?<!\w)[rRbBfFtTuU]{1,2})?
    (?P<string> "{3}(?:[^\\]|\\.)*?(?:"{3}|\Z) | '{3}(?:[^\\]|\\.)*?(?:'{3}|\Z)
              | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `[^`]*+`? )"""
# What follows these names a module or an attribute, or is itself run.
_TAKES_CODE = (
    r"(?:(?:require|import|__import__|import_module|attrgetter|eval|exec)\s*\(|attr\s*\(.*,|\bfrom|\w\[|\)\[)\s*\Z"
)


def _blank(match: re.Match[str]) -> str:
    text, start = match[0], match.start()
    if match["string"] is None:
        return " " * len(text)
    if re.search(_TAKES_CODE, match.string[max(start - 48, 0) : start]):
        return text
    prefix = (match["prefix"] or "").lower()
    if "f" in prefix or "t" in prefix or text[0] == "`" or match.string.startswith(".format", match.end()):
        first, last = text.find("{"), text.rfind("}")
        if 0 <= first < last:
            return '"'.ljust(first) + text[first : last + 1] + '"'.rjust(len(text) - last - 1)
    return ('"'.ljust(len(text) - 1) + '"')[: len(text)]


def _read(value: Value, hits: list[Hit]) -> list[Value]:
    is_run = value.role is Role.CODE or (value.role is Role.COMMAND and value.key == "input")
    if not is_run and (not re.fullmatch(_CODE_KEY, value.key[:64]) or re.search(_ONLY_READS, value.event.action)):
        return []
    return [value.derive(re.sub(_TEXT, _blank, value.text), Role.CODE, parsed="source")]


READER = Reader(
    "source",
    reads=frozenset({Role.CODE, Role.COMMAND, Role.CONTENT, Role.OTHER}),
    read=_read,
    yields=frozenset({Role.CODE}),
)
