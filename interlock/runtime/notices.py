"""What the model is told, beside a result, about an event that went ahead rewritten or warned of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from interlock_core import Decision, Event, Verdict

# The sentences about one call or stream, each with whether it holds a warning. Chunks overlap, so sentences repeat.
Notes = dict[str, bool]

_collectors: ContextVar[tuple[list[str], ...]] = ContextVar("interlock_notices", default=())


@contextmanager
def notices() -> Iterator[list[str]]:
    """Collects the notices of everything checked inside, in this thread or task and in the tasks that it starts."""
    collected: list[str] = []
    token = _collectors.set((*_collectors.get(), collected))
    try:
        yield collected
    finally:
        _collectors.reset(token)


def notice_of(sentences: Iterable[str]) -> str:
    return f"[Interlock] {' '.join(sentences)}"


def announce(event: Event, decision: Decision, notes: Notes | None) -> bool:
    """Pass on what there is to say about an event that goes ahead, and return whether that was news."""
    if (sentence := _sentence(event, decision)) is None or sentence in (notes or ()):
        return False
    if notes is not None:
        notes[sentence] = bool(decision.warning)
    for collected in _collectors.get():
        collected.append(notice_of([sentence]))
    return True


def log_warning(event: Event, decision: Decision) -> None:
    """Not every result has room for a notice, so a warning is always logged too."""
    if decision.warning and not decision.stops:
        import logging

        logging.getLogger("interlock").warning("warned of %s of %r: %r", event.phase, event.action, decision.warning)


def _sentence(event: Event, decision: Decision) -> str | None:
    if decision.verdict is Verdict.MODIFY:
        return f"The {event.phase} was changed. {decision.reason}"
    if decision.verdict is not Verdict.WARN:
        return None
    about = f" about the tool {event.action!r:.100}" if event.phase == "listing" else ""
    return f"Warning{about}. {decision.warning}"
