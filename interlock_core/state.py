"""A rule's own corner of the store."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from .events import Event
from .findings import Finding
from .store import MemoryStore, Store

_serial = count()


class State:
    """Made in a factory, so each rule starts from zero, unless the policy names a store: there `name` finds it again.

    With `in_span`, each conversation has its own.
    """

    def __init__(self, name: str, *, in_span: bool = False) -> None:
        self._name = f"{name}#{next(_serial)}" if in_span else name
        self._own = None if in_span else MemoryStore()

    def get(self, event: Event, key: object = "") -> Any:
        return self._store(event).get(state_key(self._name, key))

    def update(self, event: Event, key: object, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        """Atomically replace a JSON value with `change(value)`, and return the new one."""
        return self._store(event).update(state_key(self._name, key), change, ttl)

    def reserve(self, event: Event, key: object, limit: float, *, amount: float = 1, per: float | None = None) -> bool:
        """Charge a budget, unless that would exceed it. The charge is refunded if the call is finally refused."""
        refund = self._store(event).reserve(state_key(self._name, key), amount, limit, per)
        if refund is not None:
            event.refunds.append(refund)
        return refund is not None

    def _store(self, event: Event) -> Store:
        return event.conversation.store if self._own is None else event.setup.store or self._own


def state_key(name: str, key: object) -> str:
    return f"{name}:{key!a}"


class Budget:
    """A limit of N lets charge N pass and refuses the next. With `per`, only the last so many seconds count."""

    def __init__(self, name: str, limit: float, per: float | None = None) -> None:
        check_limit(limit, per)
        self.limit, self.per = limit, per
        self.state = State(f"{name}/{limit:g}/{per or 0:g}")

    def take(self, event: Event, key: object, amount: float = 1) -> bool:
        return self.state.reserve(event, key, self.limit, amount=amount, per=self.per)

    def exceeded(self, things: str) -> Finding:
        return Finding(f"more than {self.limit:g} {things}" + (f" in {self.per:g} seconds" if self.per else ""))


def check_limit(limit: float, per: float | None = None) -> None:
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 0:
        raise ValueError(f"a limit must be a number that is not negative, not {limit!r}")
    if per is not None and not (isinstance(per, int | float) and per > 0):
        raise ValueError(f"per must be a positive number of seconds, not {per!r}")
