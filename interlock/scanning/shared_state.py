"""Find the state that a policy keeps across conversations, which limits how events can be split among workers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from interlock_core import Rule
from interlock_core.model.errors import StoreError
from interlock_core.rules.rule import phases_of
from interlock_core.state.store import MemoryStore

from ..policy.engine import PolicyEngine


def ordered_phases(engine: PolicyEngine) -> frozenset[str]:
    """The phases whose events can change a verdict in another conversation. Every process must see those events.

    A rule that judges whole events may count them. A rule on values does not, nor one that only keeps a span's origins.
    """
    counting = (rule for rule in engine.rules if not (isinstance(rule, Rule) and (rule.roles or rule.traces)))
    return frozenset({"listing", "connect"}).union(*map(phases_of, counting))


class WatchedStore(MemoryStore):
    """Detects a rule that keeps state across conversations in a phase that `ordered_phases` left out."""

    is_expected = True
    was_surprised = False
    is_one_of_many = False

    def update(self, key: str, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        self._notice()
        return super().update(key, change, ttl)

    def reserve(self, key: str, amount: float, limit: float, per: float | None = None) -> Callable[[], None] | None:
        self._notice()
        return super().reserve(key, amount, limit, per)

    def _notice(self) -> None:
        if not self.is_expected:
            self.was_surprised = True
            if self.is_one_of_many:
                raise StoreError("it keeps state across conversations, so this log needs --jobs 1")
