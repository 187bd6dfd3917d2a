"""Which of a policy's rules look at a tool."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from interlock_core import AnyRule, Event, Role, Rule, values
from interlock_core.plugins.registry import installed_registry
from interlock_core.rules.rule import name_of, phases_of

from .engine import PolicyEngine
from .tool_loading import AgentTool


def coverage(engine: PolicyEngine, tool: AgentTool) -> dict[str, Any]:
    event = Event(tool.name, tool.arguments, tool=tool.declared, setup=engine.setup)
    roles: dict[str, list[str]] = {}
    for value in values(event):
        if value.role is not Role.KEY and str(value.role) not in roles.setdefault(key := ".".join(value.keys), []):
            roles[key].append(str(value.role))
    calls = [name_of(rule) for rule in engine.rules if _covers(rule, event)]
    return {
        "tool": tool.name,
        "effects": sorted(map(str, event.effects)),
        "roles": roles,
        "calls": calls,
        "results": [name_of(rule) for rule in engine.rules if _covers(rule, replace(event, phase="result", result=""))],
        "covered": bool(calls),
    }


def _covers(rule: AnyRule, event: Event) -> bool:
    if event.phase not in phases_of(rule) or getattr(rule, "monitor", False):
        return False
    if not isinstance(rule, Rule):  # a pack's hook sees every event
        return True
    if not rule.applies_to(event.action, event.effects):
        return False
    if rule.judge or rule.reads_differently:
        return True
    # Field names are left out, or one rule about them would count as covering every tool.
    watched = set(rule.roles) - {Role.KEY}
    for reader in map((event.setup.registry or installed_registry()).reader, rule.readers):
        watched |= reader.reads if reader.yields & rule.roles else set()
    return any(rule.keys is None or set(value.keys) & set(rule.keys) for value in values(event, watched))
