"""The `Rule` that packs and users make: the data of a `RuleSpec`, which can also be called like any other rule."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..events.decision import ALLOW, Decision
from ..events.event import Event
from ..model.locks import cached_property
from ..model.roles import Tool
from ..rules.rule import RuleSpec
from .policy_engine import PolicyEngine
from .registry import Registry, active_registry


@dataclass(frozen=True, eq=False)
class Rule(RuleSpec):
    def __call__(self, event: Event) -> Decision | None:
        """Check one event with this rule alone. An engine does not call this, but scans once for all its rules."""
        if self.actions is not None and event.action not in self.actions:
            return None
        if self.alias is not None:
            event = replace(event, action=self.alias)
        if self.tool_override is not None:
            roles = event.profile.declared | dict(self.tool_override.roles)
            event = replace(event, tool=Tool(self.tool_override.effects or event.effects, roles))
        if (engine := self._engines.get(registry := event.setup.registry or active_registry())) is None:
            plain = replace(self, actions=None, tool_override=None, alias=None)
            engine = self._engines[registry] = PolicyEngine([plain], registry=registry)
        decision = engine.apply_rules(event)
        return None if decision is ALLOW else decision

    @cached_property
    def _engines(self) -> dict[Registry, PolicyEngine]:
        return {}
