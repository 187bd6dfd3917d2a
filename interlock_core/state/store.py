"""State that outlives a call: the store interface and its in-memory form."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from threading import Lock
from time import monotonic
from typing import Any, Protocol

from ..model.errors import StoreFullError
from ..model.locks import fork_safe

ROUNDING = 1e-9  # so that ten charges of 0.1 fit a budget of 1.0


def fits(spent: float, limit: float) -> bool:
    return spent <= limit + ROUNDING  # False for NaN


class Store(Protocol):
    """Each method is atomic. Values are JSON data."""

    reach: str  # who shares it: "threads", "processes" or "hosts"

    def get(self, key: str) -> Any:
        """The value under `key`, or None."""

    def update(self, key: str, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        """Replace the value (None if absent) with `change(value)` and return that. Storing None deletes it.

        `change` may be called again, if another host got in between.
        """

    def reserve(self, key: str, amount: float, limit: float, per: float | None = None) -> Callable[[], None] | None:
        """Take `amount` out of `limit`, counting the last `per` seconds. Returns the refund, or None if over."""

    def items(self, prefix: str) -> dict[str, Any]:
        """Every live value whose key begins with `prefix`."""

    def extend(self, key: str, items: Sequence[Any], start: int | None, ttl: float) -> tuple[list[Any], int]:
        """Add to a list. Returns what it held from `start` on (all if it is shorter, none for None) and its length."""


@dataclass(slots=True)
class _Budget:
    spent: float = 0
    charges: deque[list[float]] = field(default_factory=deque)  # [expiry, amount], for sliding windows only


class MemoryStore:
    reach = "threads"

    def __init__(self, max_keys: int = 1_000_000, clock: Callable[[], float] = monotonic) -> None:
        self._entries: dict[str, tuple[Any, float]] = {}
        self._lock = fork_safe(Lock())
        self._max_keys, self._clock = max_keys, clock
        self._writes_until_sweep = 1024

    def get(self, key: str) -> Any:
        value, expiry = self._entries.get(key, (None, inf))
        return value if expiry is inf or expiry > self._clock() else None

    def update(self, key: str, change: Callable[[Any], Any], ttl: float | None = None) -> Any:
        with self._lock:
            value = change(self.get(key))
            if value is None:
                self._entries.pop(key, None)
            else:
                self._put(key, value, ttl)
            return value

    def items(self, prefix: str) -> dict[str, Any]:
        with self._lock:
            keys = sorted(key for key in self._entries if key.startswith(prefix))
        return {key: value for key in keys if (value := self.get(key)) is not None}

    def extend(self, key: str, items: Sequence[Any], start: int | None, ttl: float) -> tuple[list[Any], int]:
        with self._lock:
            held = self.get(key) or []
            earlier = [] if start is None else held[start if start <= len(held) else 0 :]
            if items:
                self._put(key, held, ttl)
                held.extend(items)
            return earlier, len(held)

    def reserve(self, key: str, amount: float, limit: float, per: float | None = None) -> Callable[[], None] | None:
        with self._lock:
            budget: _Budget = self.get(key) or _Budget()
            now = self._clock()
            while budget.charges and budget.charges[0][0] <= now:
                expired = budget.charges.popleft()
                budget.spent -= expired[1]
                expired[1] = 0
            if not fits(budget.spent + amount, limit):
                return None
            self._put(key, budget, per)
            budget.spent += amount
            charge = [now + (per or inf), amount]
            if per and amount:
                budget.charges.append(charge)

        def refund() -> None:
            with self._lock:
                budget.spent -= charge[1]
                charge[1] = 0
                while budget.charges and not budget.charges[-1][1]:
                    budget.charges.pop()

        return refund

    def _put(self, key: str, value: Any, ttl: float | None) -> None:
        if key not in self._entries:
            self._writes_until_sweep -= 1
            if self._writes_until_sweep <= 0:
                now = self._clock()
                self._entries = {key: entry for key, entry in self._entries.items() if entry[1] > now}
                self._writes_until_sweep = max(1024, len(self._entries) // 2)
            if len(self._entries) >= self._max_keys:
                raise StoreFullError(f"the state store holds {self._max_keys} live keys")
        self._entries[key] = value, inf if ttl is None else self._clock() + ttl
