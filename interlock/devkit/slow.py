"""Choose the events to try a slow rule on, since all of them would take too long."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from interlock_core import AnyRule, Event, UncheckableError
from interlock_core.rules.rule import is_slow, name_of

from ..policy.engine import PolicyEngine
from .timing import fresh

T = TypeVar("T")

_SECONDS = 4.0  # that one pass may take, if the rule uses all of its budget
_UNSTATED = 0.05  # stands in for the budget of a rule that has none
_FEWEST = 3


def budget_of(rule: AnyRule) -> float | None:
    return getattr(rule, "budget", None)


def affordable(rules: Sequence[AnyRule]) -> int:
    """How many events the slow ones among these rules can be given in one pass. There must be one."""
    return max(_FEWEST, int(_SECONDS / sum(budget_of(rule) or _UNSTATED for rule in rules if is_slow(rule))))


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """At most so many, from all parts of the sequence."""
    return items if len(items) <= most else [items[at * len(items) // most] for at in range(most)]


def waits(engine: PolicyEngine, event: Event) -> bool:
    """Whether the event triggers a slow rule. No rule is run to find out."""
    if not (phase := engine.phase(event.phase)).is_slow:
        return False
    (event := fresh(event)).setup = engine.setup
    try:
        slow = {name_of(rule) for rule in engine.rules if is_slow(rule)}
        return any(name_of(phase.rules[at]) in slow for at in phase.triggered(event)[0])
    except UncheckableError:
        return False


def thinned(engine: PolicyEngine, events: Sequence[Event]) -> Sequence[Event]:
    """All the events, or an even sample of them in which few enough trigger a slow rule."""
    if not (waiting := sum(waits(engine, event) for event in events)):
        return events
    return spread(events, max(_FEWEST, len(events) * affordable(engine.rules) // waiting))
