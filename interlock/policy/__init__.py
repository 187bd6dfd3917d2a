"""Policies: presets and policy files, and the engines made from them."""

from __future__ import annotations

from os import PathLike, fspath

from interlock_core import AnyRule, PolicyEngine
from interlock_core.packs import installed_packs

from .plan import Plan, State, packs_for


def preset(name: str) -> list[AnyRule]:
    """A fresh list of the preset's rules."""
    return list(load_preset(name).rules)


def load_preset(name: str, *, state: State = "") -> PolicyEngine:
    plan = Plan(installed_packs())
    plan.add_preset(name)
    return plan.engine(state)


def load_policy(path: str | PathLike[str], *, state: State = "") -> PolicyEngine:
    """An engine for a policy file. Raises PolicyError, naming the file and the key, if anything in it is wrong."""
    plan = Plan(packs_for(fspath(path)))
    plan.add_file(path)
    return plan.engine(state)
