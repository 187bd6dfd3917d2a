"""A rule's own corner of the store."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from typing import Any

from ..events.event import Event
from ..events.finding import Finding
from ..state.spans import IDLE_SECONDS
from ..state.store import MemoryStore, Store

_serial = count()


class State:
    """Made in a factory, so each rule starts from zero, unless the policy names a store: there `name` finds it again.

    With `in_span`, each conversation has its own.
    """

    def __init__(self, name: str, *, in_span: bool = False) -> None:
        self._name, self._serial = name, next(_serial)
        self._own = None if in_span else MemoryStore()

    def get(self, event: Event, key: object = "") -> Any:
        store, name = self._place(event, key)
        return store.get(name)

    def update(self, event: Event, key: object, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        """Atomically replace a JSON value with `change(value)`, and return the new one."""
        store, name = self._place(event, key)
        return store.update(name, change, IDLE_SECONDS if ttl is None and self._own is None else ttl)

    def reserve(self, event: Event, key: object, limit: float, *, amount: float = 1, per: float | None = None) -> bool:
        """Charge a budget, unless that would exceed it. The charge is refunded if the call is finally refused."""
        store, name = self._place(event, key)
        if per is None and self._own is None and store is event.setup.store:
            per = IDLE_SECONDS  # or a shared store would keep a sum for every conversation there ever was
        if (refund := store.reserve(name, amount, limit, per)) is not None:
            event.refunds.append(refund)
        return refund is not None

    def _place(self, event: Event, key: object) -> tuple[Store, str]:
        if self._own is not None:
            return event.setup.store or self._own, state_key(self._name, key)
        store, name = event.conversation.state(event.setup, state_key(self._name, key))
        return store, name if store is event.setup.store else f"{name}#{self._serial}"


def state_key(name: str, key: object) -> str:
    return f"{name}:{key!a}"


class Budget:
    """A limit of N lets charge N pass and refuses the next. With `per`, only the last so many seconds count."""

    def __init__(self, name: str, limit: float, per: float | None = None) -> None:
        check_limit(limit, per)
        self.limit, self.per = limit, per
        self._name, self._counter = name, f"{name}/{limit:g}/{per or 0:g}"
        self.state = State(self._counter)
        self._found_in: tuple[Store | None, int] = None, 0

    def take(self, event: Event, key: object, amount: float = 1) -> bool:
        if (store := event.setup.store) is not None and self._found_in != (store, event.instance):
            # A counter is named after the limit that it began under. The store notes that name, so that what was
            # spent still counts once the limit has been edited.
            note = f"budget:{self._name}/{self.per or 0:g}/{event.instance}"
            self.state = State(store.get(note) or store.update(note, lambda known: known or self._counter))
            self._found_in = store, event.instance
        return self.state.reserve(event, key, self.limit, amount=amount, per=self.per)

    def exceeded(self, things: str) -> Finding:
        return Finding(f"more than {self.limit:g} {things}" + (f" in {self.per:g} seconds" if self.per else ""))


def check_limit(limit: float, per: float | None = None) -> None:
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 0:
        raise ValueError(f"a limit must be a number that is not negative, not {limit!r}")
    if per is not None and not (isinstance(per, int | float) and per > 0):
        raise ValueError(f"per must be a positive number of seconds, not {per!r}")
