"""Wrappers that change which events a rule sees."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from interlock_core import AnyRule, Decision, Event
from interlock_core.engine import name_of


def only_for(actions: Iterable[str], rule: AnyRule) -> AnyRule:
    """Apply `rule` to the named tools and to no others."""
    names = frozenset([actions] if isinstance(actions, str) else actions)

    def scoped(event: Event) -> Decision | None:
        return rule(event) if event.action in names else None

    return _like(rule, scoped)


def as_action(name: str, rule: AnyRule) -> AnyRule:
    """Have `rule` take every tool for one called `name`."""
    return _like(rule, lambda event: rule(replace(event, action=name)))


def _like(rule: AnyRule, wrapper: AnyRule) -> AnyRule:
    if hasattr(rule, "factory"):
        raise TypeError(f"{rule!r} is not a rule; call a detector's factory to make one")
    vars(wrapper).update(id=name_of(rule), phase=getattr(rule, "phase", "call"))
    return wrapper
