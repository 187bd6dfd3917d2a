"""Apply masks to an event's data. Only matched characters change; types, structure and embedded JSON survive."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..model.errors import UncheckableError
from .forms import JSON_STRING, parse_json
from .trail import Name, Trail, View, steps_of

Edit = tuple[int, int, str]  # a start, an end, and what replaces the characters between them

_JSON_TOKEN = rf"{JSON_STRING}|-?\d[\d.eE+-]*+"
_JSON_ESCAPE = r"\\u[dD][89abAB]..\\u....|\\u....|\\."


@dataclass
class _Changes:
    edits: list[Edit] = field(default_factory=list)
    below: defaultdict[Any, _Changes] = field(default_factory=lambda: defaultdict(_Changes))


def apply_edits(data: Any, edits: Iterable[tuple[Trail, Edit]]) -> Any:
    """A copy of the data with each edit made to the text at its trail. Parts with no edit are shared, not copied."""
    root = _Changes()
    for trail, edit in edits:
        changes = root
        for step in steps_of(trail):
            changes = changes.below[step]
        changes.edits.append(edit)
    return _apply(data, root)


def _apply(node: Any, changes: _Changes) -> Any:
    if changes.edits:
        return edit_text(str(node), changes.edits)
    if views := [step for step in changes.below if isinstance(step, View)]:
        view = views[0]
        if view.restore is None:
            raise UncheckableError(f"it holds text to be masked in a {type(node).__name__}, which cannot be rewritten")
        return view.restore(_apply(view.content, changes.below[view]))
    if isinstance(node, dict):
        renamed = {step.key: below for step, below in changes.below.items() if isinstance(step, Name)}
        rebuilt: dict[Any, Any] = {}
        for key, item in node.items():
            name = _apply(key, renamed[key]) if key in renamed else key
            if name in rebuilt or (name is not key and name in node):  # two keys with one mask must both survive
                name = f"{name} {len(rebuilt) + 1}"
            rebuilt[name] = _apply(item, changes.below[key]) if key in changes.below else item
        return rebuilt
    items = list(node)
    for index, below in changes.below.items():
        items[index] = _apply(items[index], below)
    return type(node)(items)


def edit_text(text: str, edits: list[Edit]) -> str:
    edits = _merged(edits)
    if (
        text.lstrip()[:1] in ("{", "[")
        and not all(_is_inside_a_string(text, edit) for edit in edits)
        and parse_json(text)
    ):
        edits = _within_json_tokens(text, edits)
    parts: list[str] = []
    done = 0
    for start, end, mask in edits:
        parts += text[done:start], mask
        done = max(done, end)
    return "".join(parts) + text[done:]


def _is_inside_a_string(text: str, edit: Edit) -> bool:
    """The usual case, which cannot break JSON: a quote stands just before it, and it touches no syntax."""
    start, end, mask = edit
    return (
        text[start - 1 : start] == '"'
        and text[start : start + 1].isalnum()
        and not re.search(r'["\\\0-\x1f]', text[start:end] + mask)
    )


def _merged(edits: list[Edit]) -> list[Edit]:
    """Overlapping edits become one, under the mask of the first and longest."""
    merged: list[Edit] = []
    for start, end, mask in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), merged[-1][2]
        else:
            merged.append((start, end, mask))
    return merged


def _within_json_tokens(text: str, edits: list[Edit]) -> list[Edit]:
    """Clip edits to the inside of strings and to whole escapes. A masked number becomes a string."""
    clipped: list[Edit] = []
    first = 0
    for token in re.finditer(_JSON_TOKEN, text, re.DOTALL):
        while first < len(edits) and edits[first][1] <= token.start():
            first += 1
        last = first
        while last < len(edits) and edits[last][0] < token.end():
            last += 1
        if last == first:
            continue
        if token[0][0] != '"':
            clipped.append((*token.span(), json.dumps(edits[first][2])))
            continue
        escapes = re.compile(_JSON_ESCAPE, re.DOTALL).finditer(text, *token.span())
        inside = {at: escape.span() for escape in escapes for at in range(escape.start() + 1, escape.end())}
        for start, end, mask in edits[first:last]:
            start, end = max(start, token.start() + 1), min(end, token.end() - 1)
            if start < end:
                start, end = inside.get(start, (start,))[0], inside.get(end, (end,))[-1]
                clipped.append((start, end, json.dumps(mask, ensure_ascii=False)[1:-1]))
    return clipped
