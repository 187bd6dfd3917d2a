"""Long text, cut down to the passages that matter. It must have been masked first."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

Part = str | list[str] | int  # plain text, [evidence], or how many characters are left out
Range = tuple[int, int]

_CONTEXT = 240
_LEAST_GAP = 60  # saying that less is left out would take more room than it saves
_MOST_PLACES = 4  # of each quote
_SHORT_QUOTE = 8  # these count only as whole words


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"


def places(text: str, quotes: Iterable[str]) -> list[Range]:
    """Where the quotes stand in the text, in any case and with JSON's escapes. In order, and not overlapping."""
    folded = _folded(text)
    found = sorted(place for quote in quotes for place in islice(_places_of(quote, folded), _MOST_PLACES))
    return _joined(found, 1)


def clipped(text: str, quotes: Iterable[str], room: int) -> list[Part]:
    """All of the text if it fits in `room`. Otherwise its start, and each quote with what is around it."""
    marks = places(text, quotes) if quotes else []
    head = room if len(text) <= room or not marks else _CONTEXT
    kept = [(0, head), *((max(start - _CONTEXT, 0), end + _CONTEXT) for start, end in marks), (len(text), len(text))]
    parts: list[Part] = []
    done = 0
    for first, last in _joined(kept, _LEAST_GAP):
        parts.append(first - done)
        done = first
        for start, end in marks:
            if first <= start < last:
                parts += text[done:start], [text[start:end]]
                done = end
        parts.append(text[done:last])
        done = last
    return [part for part in parts if part]


def _places_of(quote: str, folded: str) -> Iterator[Range]:
    quote = quote.strip()
    forms = dict.fromkeys([quote, json.dumps(quote)[1:-1], json.dumps(quote, ensure_ascii=False)[1:-1]])
    for form in map(_folded, forms if quote else ()):
        if len(form) < _SHORT_QUOTE and form.isalnum():
            yield from (match.span() for match in re.finditer(rf"{form}(?<!\w{form})(?!\w)", folded))
            continue
        end = 0
        while (start := folded.find(form, end)) >= 0:
            yield start, (end := start + len(form))


def _folded(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one letter that grows in lower case, and would shift every place


def _joined(ranges: list[Range], gap: int) -> list[Range]:
    joined: list[Range] = []
    for start, end in ranges:
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined
