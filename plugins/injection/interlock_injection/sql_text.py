"""Tell SQL's code from its strings and comments, in text that may be too broken to parse."""

import re
from collections.abc import Iterator
from functools import cache

_STANDARD = r"""
    (?P<quoted> (?<!\w)[eE]'(?:[^'\\]++|\\.|'')*+'? | '(?:[^']++|'')*+'? | "(?:[^"]++|"")*+"? | `[^`]*+`?
              | (?<![\w\]])\[[\w '-]{1,128}\] | (?<![\w$])(?P<tag>\$(?:[A-Za-z_]\w{0,62})?\$).*?(?:(?P=tag)|\Z) )
  | --[^\n\r]*+ | /\*.*?(?:\*/|\Z)"""
_MYSQL = r"""
    (?P<quoted> '(?:[^'\\]++|\\.|'')*+'? | "(?:[^"\\]++|\\.|"")*+"? | `[^`]*+`? )
  | (?:--(?=\s|\Z)|\#)[^\n]*+ | /\*M?!\d* | /\*.*?(?:\*/|\Z) | \*/"""
COMMENT = "\f"  # white space to a pattern, yet distinct from a space


def outlines(sql: str) -> Iterator[str]:
    """The text in lower case with the same offsets, its comments blank and its strings filled with underscores.

    Databases disagree on backslashes and comments, and attacks use that, so there can be two readings.
    """
    standard = _outline(sql, _STANDARD)
    yield standard
    if any(mark in sql for mark in ("\\", "#", "/*", "--", "$")) and (mysql := _outline(sql, _MYSQL)) != standard:
        yield mysql


def _outline(sql: str, dialect: str) -> str:
    return _lexer(dialect).sub(_blank, sql).encode("ascii", "replace").decode().lower()


@cache
def _lexer(dialect: str) -> re.Pattern[str]:
    return re.compile(dialect, re.VERBOSE | re.DOTALL)


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    if match["quoted"] is None:
        return COMMENT * len(text)
    quote = '"' if text[0] in '"`[' else "'"
    return (quote + "_" * (len(text) - 2) + quote)[: len(text)]
