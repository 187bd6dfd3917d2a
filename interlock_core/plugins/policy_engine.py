"""The engine as users make it: with its readers, matcher and hooks taken from packs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Self

from ..engine.dispatch import Observers
from ..engine.engine import Engine
from ..events.decision import Decision
from ..events.event import Event
from ..events.setup import Setup
from ..model.errors import PolicyError
from ..model.roles import Tool
from ..rules.rule import AnyRule, RuleSpec, failing_rule, on_every_event
from ..state.store import Store
from .pack import Pack
from .registry import Registry, active_registry, installed_registry, using


class PolicyEngine(Engine):
    """`hooks` names the packs whose per-event hooks run, and `matcher` the pack whose keyword matcher is used.

    `prefilter=False` runs every rule on every value, which is the slow reference for tests.
    """

    def __init__(
        self,
        rules: Iterable[AnyRule] | None = None,
        *,
        tools: Mapping[str, Tool] | None = None,
        hooks: Iterable[str] = (),
        matcher: str | None = None,
        max_bytes: int = Setup.max_bytes,
        max_depth: int = Setup.max_depth,
        registry: Registry | None = None,
        store: Store | None = None,
        prefilter: bool = True,
    ) -> None:
        self.registry = registry = registry or active_registry()
        self._has_own_registry = registry is not installed_registry()
        hooked = [_hooked_pack(registry, name) for name in hooks]
        observers = [(pack.name, pack.plugin) for pack in hooked if not pack.error and pack.observes]
        super().__init__(
            [*(_inspecting_rule(pack) for pack in hooked if pack.error or pack.inspects), *(rules or ())],
            Setup(dict(tools or {}), max_bytes, max_depth, registry, store),
            registry.reader,
            registry.matcher(matcher) if prefilter else None,
            [pack.plugin for pack in hooked if not pack.error and pack.wraps],
            Observers(observers) if observers else None,
        )

    def add_rule(self, rule: AnyRule) -> Self:
        """Raises PolicyError if the rule needs something that none of this engine's packs provides."""
        if isinstance(rule, RuleSpec):
            self.registry.require(rule.requires, rule.id)
            for id in rule.readers:
                self.registry.reader(id, rule.id)
            if rule.traces and self.setup.store is not None and self.setup.store.reach != "threads":
                self.registry.masker("credential", f"storing what {rule.id} records")
        return super().add_rule(rule)

    def evaluate(self, event: Event) -> Decision:
        if not self._has_own_registry:
            return Engine.evaluate(self, event)
        with using(self.registry):
            return Engine.evaluate(self, event)


def _hooked_pack(registry: Registry, name: str) -> Pack:
    if (pack := registry.pack(name)) is None:
        raise PolicyError(f"no pack named {name!r} is installed")
    if not (pack.error or pack.has_event_hooks):
        raise PolicyError(f"the pack {name!r} has no per-event hooks; name its detectors instead")
    return pack


def _inspecting_rule(pack: Pack) -> AnyRule:
    if pack.error:
        return failing_rule(pack.name, f"the pack could not be loaded: {pack.error}")
    return on_every_event(pack.name, lambda event: pack.hook.interlock_inspect(event=event, rule=None, matches=()))
