"""A model that was shown a placeholder must not hand it to a tool, where it would take the real text's place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from .events import Event
from .findings import Finding
from .spans import IDLE_SECONDS

if TYPE_CHECKING:
    from .patterns import Hit
    from .value import Value

OPENINGS = ("[redacted", "[removed", "%5bredacted", "%5bremoved")  # with each rule's own `mask`, what wakes the check
ADVICE = "Leave the placeholder out: change only the parts that you need to, or ask the user for the real text."
_KEY = "placeholders"
_CONTEXT = 12
_MOST_MARKS = 500


def remember(event: Event, findings: Iterable[Finding]) -> None:
    """Note which placeholders the model was shown."""
    marks = dict.fromkeys(filter(None, map(_mark, findings)), True)
    for span in event.conversation.lineage():  # what a sub-agent read reaches its parent
        store, key = span.state(event.setup, _KEY)
        store.update(key, lambda shown: dict(list(((shown or {}) | marks).items())[-_MOST_MARKS:]), IDLE_SECONDS)


def written_back(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    from urllib.parse import unquote_plus

    event, text = value.event, value.text
    unescaped = "\n" + unquote_plus(text).replace("\\", "") + "\n"
    for span in event.conversation.lineage():
        store, key = span.state(event.setup, _KEY)
        for mark in store.get(key) or ():
            if (at := text.find(mark)) >= 0 or mark in unescaped:
                place = (at, at + len(mark)) if at >= 0 else None
                yield Finding(f"{mark.strip()} stands for text that you were not shown", value, place)


def _mark(finding: Finding) -> str:
    """What to look for in later calls. A mask such as *** is ordinary text too, so its neighbours must match."""
    mask = finding.mask or ""
    if not mask.strip() or mask[0] in "[<{(«" or "redacted" in mask.lower():
        return mask.strip()
    value, start, end = finding.place
    before = value.text[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    return before + mask if before else f"\n{mask}{value.text[end : end + 1] or chr(10)}"
