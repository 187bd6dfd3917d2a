"""The spans of a log's conversations. A log never says that one has ended, so idle spans are moved to disk."""

from __future__ import annotations

import io
import pickle
import weakref
import zlib
from collections import OrderedDict
from contextlib import suppress
from functools import cached_property
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any

from interlock_core import Span
from interlock_core.model.locks import fork_safe
from interlock_core.state.spans import resume_span

if TYPE_CHECKING:
    from sqlite3 import Connection

MAX_RECENT_CHARACTERS = 8_000_000
_SPAN_CHARACTERS = 1000  # what a span costs beyond its sources
_STATE = [name for name in Span.__slots__ if name not in ("used", "_setup")]
_FIND = "SELECT state FROM spans WHERE key = ?"
_PUT = "INSERT OR REPLACE INTO spans VALUES (?, ?)"

_Key = tuple[str | None, str]


class SpanSpillCache:
    """A conversation that comes back stays in memory, within the core's limits, so none is written or read twice."""

    def __init__(self) -> None:
        self._recent: OrderedDict[_Key, tuple[Span, int]] = OrderedDict()  # each with its size, longest idle first
        self._size = 0
        self._has_spilled = False

    def resume(self, principal: str | None, id: str) -> Span:
        self._make_room()
        if (key := (principal, id)) in self._recent:
            self._recent.move_to_end(key)
            return self._recent[key][0]
        if self._has_spilled and (found := self._disk.execute(_FIND, [ascii(key)]).fetchone()):
            if found[0] is None:
                return resume_span(*key)
            self._disk.execute(_PUT, [ascii(key), None])
            return _revived(key, pickle.loads(zlib.decompress(found[0])))
        self._recent[key] = (span := Span(principal, id=id)), 0
        return span

    def _make_room(self) -> None:
        if self._recent:  # only the latest can have grown
            span, before = self._recent[key := next(reversed(self._recent))]
            self._recent[key] = span, (size := span.origins.size + _SPAN_CHARACTERS)
            self._size += size - before
        while self._size > MAX_RECENT_CHARACTERS and len(self._recent) > 1:
            key, (span, size) = next(iter(self._recent.items()))
            span.origins.indexes.clear()  # they are worked out again from the sources
            state = {name: getattr(span, name) for name in _STATE}
            self._disk.execute(_PUT, [ascii(key), packed := _packed(state)])
            if packed is None:
                _revived(key, state)
            del self._recent[key]
            self._size -= size
            self._has_spilled = True

    @cached_property
    def _disk(self) -> Connection:
        import sqlite3

        disk = sqlite3.connect("", check_same_thread=False)  # a private file that no other process can open by name
        weakref.finalize(self, disk.close)
        disk.executescript("PRAGMA journal_mode = OFF; CREATE TABLE spans (key TEXT PRIMARY KEY, state BLOB)")
        return disk


def _revived(key: _Key, state: dict[str, Any]) -> Span:
    span = resume_span(*key)
    for name, value in state.items():
        setattr(span, name, value)
    return span


def _new_lock(is_reentrant: bool) -> object:
    return fork_safe(RLock() if is_reentrant else Lock())


def _packed(state: dict[str, Any]) -> bytes | None:
    """None if a rule keeps something there that cannot be written."""
    pickler = pickle.Pickler(packed := io.BytesIO())
    pickler.dispatch_table = {
        type(Lock()): lambda _: (_new_lock, (False,)),
        type(RLock()): lambda _: (_new_lock, (True,)),
    }
    with suppress(pickle.PicklingError, TypeError, AttributeError, RecursionError):
        pickler.dump(state)
        return zlib.compress(packed.getvalue(), 1)
    return None
