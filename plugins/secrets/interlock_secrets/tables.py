"""Credentials in a table, known by their column's heading: CSV, TSV, Markdown and what SQL shells print."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from interlock_core import Hit, Pattern

from .assignments import NAME, NAMES, is_credential
from .personal import Place

_WIDEST = 2000  # of a row of headings
_TITLE = r'[\w "\\.()/#\ufeff\r-]{0,60}'
_HEADINGS = rf"{_TITLE}+(?:(?:[,;](?![ ])|[\t|]){_TITLE}+)++"  # code and prose have a space after their commas
_RULER = r"[-+=:| \r]*+"
_QUOTE = r'\\?"'  # a table may stand in a JSON string

HEADING = Pattern(
    rf'{NAME}(?=(?:{_QUOTE})?(?:[,;][\w"\\]|[ ]{{0,60}}+[\t|]|(?<=[,;\t|]{_TITLE})[ \r]{{0,60}}+\n))', NAMES
)


def secret_cells(headings: list[Hit]) -> Iterator[Place]:
    """Each table is read once, however many of its cells look like headings."""
    reached = 0
    for start, in_row in groupby(sorted(headings, key=lambda hit: hit.span), _row_start):
        hits = list(in_row)
        text = hits[0].match.string
        end = text.find("\n", start, start + _WIDEST)
        if start < reached or end < 0 or not re.fullmatch(_HEADINGS, row := text[start:end]):
            continue
        separator = max("|\t,;", key=row.count)
        width = row.count(separator) + 1
        names = {text.count(separator, start, hit.span[0]): hit.match["name"] for hit in hits}
        for line in re.compile(r"[^\n]*+\n?").finditer(text, end + 1):
            cells = list(_cells(text, line.start(), line.end(), separator))
            if len(cells) == width:
                found = ((name, cells[column]) for column, name in names.items())
                yield from (place for name, place in found if is_credential(name, text[slice(*place)]))
            elif not line[0].strip() or not re.fullmatch(_RULER, line[0].rstrip("\n")):
                break
            reached = cells[-1][1]


def _row_start(hit: Hit) -> int:
    earliest = max(hit.span[0] - _WIDEST, 0)
    before = hit.match.string[earliest : hit.span[0]].rpartition("\n")[2]
    return hit.span[0] - len(re.split(r':[ ]?"', before)[-1])


def _cells(text: str, start: int, end: int, separator: str) -> Iterator[Place]:
    """Without their padding and quotes."""
    while match := _cell(separator).match(text, start, end):
        yield match.span(match.lastindex or 0)
        if not text.startswith(separator, match.end(), end):
            return
        start = match.end() + 1


@cache
def _cell(separator: str) -> re.Pattern[str]:
    bare = rf'[^{separator} "\r\n]*+'
    quoted = rf"{_QUOTE}((?:(?!{_QUOTE}).|{_QUOTE}{_QUOTE})*+){_QUOTE}"
    return re.compile(rf"[ ]*+(?:{quoted}|({bare}(?:[ ]++(?=[^{separator}\r\n]){bare})*+))[ \r]*+")
