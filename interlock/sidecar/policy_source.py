"""The policy that the sidecar was started with, loaded again when its files change."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from interlock_core import PolicyError
from interlock_core.plugins.registry import installed_registry
from interlock_core.state.store import MemoryStore

from .._paths import stamp
from ..policy.controls import Channel
from ..policy.engine import PolicyEngine
from ..policy.plan import Plan, State, registry_for
from ..policy.tool_loading import ToolsetError, load_object
from ..runtime import installation

_log = logging.getLogger("interlock")


@dataclass
class PolicySource:
    preset: str | None = None
    policy: str | None = None
    rules: str | None = None
    state: State = None
    audit: str | None = None
    approver: Channel | None = None
    _store: MemoryStore = field(default_factory=MemoryStore)  # so that budgets and baselines outlast a reload
    _loaded: dict[str, Any] = field(default_factory=dict)  # each file's stamp when it was read
    _seen: dict[str, Any] = field(default_factory=dict)

    def engine(self, *, with_state: bool = True) -> PolicyEngine:
        if self.preset and self.policy:
            raise PolicyError("give --preset or --policy, not both; a policy file can extend a preset")
        extra = self._extra_rules()
        if isinstance(extra, PolicyEngine):
            if self.preset or self.policy or self.state:
                raise PolicyError(f"{self.rules} is a whole engine, so it takes no --preset, --policy or --state")
            return extra
        self._loaded, tried = self._stamps(), list[str]()
        try:
            plan = Plan(registry_for(self.policy, tried) if self.policy else installed_registry())
            plan.sources = tried
            if self.policy:
                plan.add_file(self.policy)
            elif self.preset or not extra:
                plan.add_preset(self.preset or "default")
        finally:
            self._loaded = {file: stamp(file) for file in tried} | self._loaded
        plan.check_state()
        engine = plan.engine((self.state or self._store) if with_state else None)
        for log in filter(None, [self.audit, engine.controls.audit_path if engine.controls else None]):
            _check_writable(log)
        for rule in extra:
            engine.add_rule(rule)
        return engine

    def install(self) -> None:
        installation.install(engine=self.engine(), audit=self.audit, approver=self.approver)

    def reload_if_changed(self) -> None:
        """Reload only once the files have stopped changing, since a half-written policy may be valid but weaker."""
        before, self._seen = self._seen, self._stamps()
        if self._seen != self._loaded and self._seen == before:
            try:
                self._loaded = self._seen
                self.install()
                _log.warning("reloaded %s", self.policy)
            except Exception as error:
                _log.error("kept the old policy, because the new one is bad: %s", error)

    def _stamps(self) -> dict[str, Any]:
        return {file: stamp(file) for file in {*self._loaded, *filter(None, [self.policy])}}

    def _extra_rules(self) -> PolicyEngine | list[Any]:
        if self.rules is None:
            return []
        try:
            found = load_object(self.rules)
            if not isinstance(found, PolicyEngine | list | tuple):
                raise PolicyError(f"{self.rules} is a {type(found).__name__}, not a list of rules or a PolicyEngine")
            engine = found if isinstance(found, PolicyEngine) else PolicyEngine(found)
        except (ToolsetError, TypeError) as error:
            raise PolicyError(str(error)) from None
        if not engine.rules:
            raise PolicyError(f"{self.rules} holds no rules, so nothing would be checked")
        return found if isinstance(found, PolicyEngine) else list(found)


def _check_writable(log: str) -> None:
    """Otherwise every call would be refused, long after the start."""
    path = Path(log).absolute()
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        raise PolicyError(f"{log}: the audit log cannot be written there")
