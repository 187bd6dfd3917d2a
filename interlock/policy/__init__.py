"""Policies: presets and policy files, and the engines made from them."""

from __future__ import annotations

from os import PathLike, fspath

from interlock_core import AnyRule
from interlock_core.plugins.registry import installed_registry

from .engine import PolicyEngine
from .plan import Plan, State, registry_for


def preset(name: str) -> list[AnyRule]:
    """A fresh list of the preset's rules."""
    return list(load_preset(name).rules)


def load_preset(name: str, *, state: State = "") -> PolicyEngine:
    plan = Plan(installed_registry())
    plan.add_preset(name)
    return plan.engine(state)


def load_policy(path: str | PathLike[str], *, state: State = "") -> PolicyEngine:
    """An engine for a policy file. Raises PolicyError, naming the file and the key, if anything in it is wrong."""
    plan = Plan(registry_for(fspath(path)))
    plan.add_file(path)
    return plan.engine(state)
