"""Time engines on events, steadily enough to compare them on a busy machine."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from math import inf
from time import perf_counter_ns

from interlock_core import Event, Span

from ..policy.engine import PolicyEngine

_BATCH = 25
_serial = count()


def fresh(event: Event) -> Event:
    """The event under a principal of its own, so that repeating it does not trip a limiter."""
    principal = str(next(_serial))
    return Event(
        event.action, event.args, event.phase, principal, Span(principal), event.result, None, dict(event.labels)
    )


def microseconds(engine: PolicyEngine, event: Event) -> float:
    event = fresh(event)
    began = perf_counter_ns()
    engine.evaluate(event)
    return (perf_counter_ns() - began) / 1000


def best_times(engines: Sequence[PolicyEngine], events: Sequence[Event], rounds: int) -> list[list[float]]:
    """Each engine's best time on each event. Engines take turns on small batches, so that load falls on all alike,
    and the least of several rounds leaves out interruptions and first-use costs."""
    best = [[inf] * len(events) for _ in engines]
    for turn in range(rounds):
        for start in range(0, len(events), _BATCH):
            for engine, times in list(zip(engines, best, strict=True))[:: -1 if turn % 2 else 1]:
                for at in range(start, min(start + _BATCH, len(events))):
                    times[at] = min(times[at], microseconds(engine, events[at]))
    return best
