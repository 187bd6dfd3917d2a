"""Wrappers that change which events a rule sees."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from interlock_core import AnyRule, Rule, ToolNames
from interlock_core.rules.rule import TIMEOUT, is_slow, name_of


def only_for(actions: Iterable[str], rule: AnyRule) -> AnyRule:
    """Apply `rule` to the tools with these names or globs, and to no others."""
    listed = [actions] if isinstance(actions, str) else actions
    if isinstance(rule, Rule):
        return replace(rule, actions=ToolNames(listed, within=rule.actions))
    names = ToolNames(listed)
    return _like(rule, lambda event: rule(event) if event.action in names else None)


def as_action(name: str, rule: AnyRule) -> AnyRule:
    """Have `rule` take every tool for one called `name`."""
    if isinstance(rule, Rule):
        applies = rule.actions is None or name in rule.actions
        return replace(rule, actions=None if applies else (), alias=rule.alias or name)
    return _like(rule, lambda event: rule(replace(event, action=name)))


def _like(rule: AnyRule, wrapper: AnyRule) -> AnyRule:
    if hasattr(rule, "factory"):
        raise TypeError(f"{rule!r} is not a rule; call a detector's factory to make one")
    vars(wrapper).update(id=name_of(rule), phase=getattr(rule, "phase", "call"))
    if is_slow(rule):  # the wrapper is not async itself, so only a budget marks it as slow
        timeout = getattr(rule, "timeout", TIMEOUT)
        vars(wrapper).update(timeout=timeout, budget=getattr(rule, "budget", None) or timeout)
    return wrapper
