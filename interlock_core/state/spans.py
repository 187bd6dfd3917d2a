"""A span: one conversation, with what its user asked and what its rules remember."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from threading import Lock
from time import monotonic
from typing import Any, Protocol

from ..arguments.fingerprints import fingerprint
from ..model.locks import fork_safe
from .origins import Authority, Origins, Source
from .replication import IDLE_SECONDS as IDLE_SECONDS
from .replication import Replica
from .store import MemoryStore, Store

_MOST_PLACEHOLDERS = 500
MAX_RESUMABLE = 100_000
MAX_FORGOTTEN = 1_000_000  # spans that are gone, and are remembered by a hash so that resuming one is noticed
MAX_KEPT_CHARACTERS = 256_000_000  # of the sources of all the spans that wait to be resumed


class Storage(Protocol):
    """What a span needs of a policy in order to keep its state: the store, and a way to mask what goes there."""

    store: Store | None

    def mask(self, data: Any) -> Any: ...


class Span:
    __slots__ = (
        "_id",
        "_label",
        "_origins",
        "_replica",
        "_setup",
        "_store",
        "implicit",
        "last_calls",
        "parent",
        "parent_principal",
        "principal",
        "requests",
        "tainted",
        "used",
    )  # fmt: skip

    def __init__(
        self,
        principal: str | None = None,
        parent_principal: str | None = None,
        id: str | None = None,
        parent: Span | None = None,
    ) -> None:
        self.principal, self.parent_principal, self.parent = principal, parent_principal, parent
        self._id = self._label = id
        self._store: MemoryStore | None = None
        self._origins: Origins | None = None
        self._replica: Replica | None = None
        self.implicit = False  # it gathers events outside any `span()`, which may be of many conversations
        self._setup: Storage | None = None  # of the policy whose store shares the origins
        self.tainted = id is not None or parent is not None  # it may have read something, in any process
        self.requests: list[str] = []
        self.last_calls: dict[str, Mapping[str, Any]] = {}
        self.used = 0.0

    @property
    def id(self) -> str:
        """Passing this to `span(id=...)` resumes the conversation."""
        if self._id is None:
            with _lock:
                if self._id is None:
                    self._id = self.label
                    _keep((self.principal, self._id), self)
            if self._setup is not None:
                self.share(self._setup)
        return self._id

    @property
    def label(self) -> str:
        """Tells this span from others in a log. Unlike `id`, it does not keep the span for resuming."""
        self._label = self._label or os.urandom(12).hex()
        return self._label

    @property
    def is_named(self) -> bool:
        return self._id is not None

    @property
    def store(self) -> MemoryStore:
        if self._store is None:
            store = MemoryStore()
            with _lock:
                self._store = self._store or store
        return self._store

    @property
    def origins(self) -> Origins:
        if self._origins is None:
            origins = Origins(sliding=self.implicit)
            with _lock:
                self._origins = self._origins or origins
        return self._origins

    @property
    def has_read(self) -> bool:
        return self._origins is not None and self._origins.weakest < Authority.AUTHORITATIVE

    @property
    def authority(self) -> Authority:
        """That of the weakest thing read here, or in a span that this one is nested in."""
        return min(span.origins.weakest for span in self.lineage())

    def record(self, source: Source) -> None:
        """Note a source, also in the outer spans, since what a sub-agent read reaches its parent."""
        self.tainted = True
        self.origins.add(source)
        if self.parent is not None:
            self.parent.record(source)
        _count(len(source.text) + 100)

    def note_placeholders(self, setup: Storage, placeholders: list[str]) -> None:
        """Remember the masks that the model was shown. What a sub-agent was shown reaches its parent too."""

        def add(shown: dict[str, bool] | None) -> dict[str, bool]:
            return dict.fromkeys([*dict.fromkeys([*(shown or ()), *placeholders])][-_MOST_PLACEHOLDERS:], True)

        for span in self.lineage():
            store, key = span.state(setup, "placeholders")
            store.update(key, add, IDLE_SECONDS)

    def placeholders(self, setup: Storage) -> list[str]:
        places = (span.state(setup, "placeholders") for span in self.lineage())
        return [shown for store, key in places for shown in store.get(key) or ()]

    def state(self, setup: Storage, key: str) -> tuple[Store, str]:
        """Where this conversation keeps a value: in the policy's store if other processes may resume it."""
        if self._id is None or setup.store is None or setup.store.reach == "threads":
            return self.store, key
        return setup.store, f"{key}:{self._key()}"

    def _key(self) -> str:
        return fingerprint([self.principal, self._id])

    def share(self, setup: Storage, *, load: bool = True) -> None:
        """Save this span's new sources to the policy's store, and load those that other processes saved.

        It does so for each named span that this one is nested in too. Without `load`, a process that has not needed
        the others' sources so far only saves its own.
        """
        if setup.store is None or setup.store.reach == "threads":
            return
        for span in self.lineage():
            span._setup = setup
            if span._id is not None and not span.implicit:
                with span.origins.lock:
                    span._replica = span._replica or Replica(span._key())
                    span._replica.exchange(setup.store, span.origins, span.requests, setup.mask, load=load)

    def open(self, outer: Span | None, parent_principal: str | None, request: str | None) -> None:
        """Enter the span, perhaps not for the first time, inside `outer`."""
        if outer is not None:
            is_same = self.principal == outer.principal
            parent_principal = parent_principal or (outer.parent_principal if is_same else outer.principal)
            if self not in outer.lineage():
                self.parent, self.tainted = outer, True
        self.parent_principal = parent_principal or self.parent_principal
        self.asked(request)

    def lineage(self) -> Iterator[Span]:
        """This span and those it is nested in, innermost first."""
        span: Span | None = self
        while span is not None:
            yield span
            span = span.parent

    def asked(self, request: str | None) -> None:
        if request and request not in self.requests:
            self.requests.append(request)

    def user_said(self, text: str) -> bool:
        """Whether the user supplied `text` in a request of this conversation."""
        folded = text.casefold()
        return any(folded in request.casefold() for span in self.lineage() for request in span.requests)

    def __repr__(self) -> str:
        return f"Span(principal={self.principal!r}, id={self._id!r})"


current_span: ContextVar[Span | None] = ContextVar("interlock_span", default=None)
_resumable: OrderedDict[tuple[str | None, str | None], Span] = OrderedDict()
_forgotten: OrderedDict[int, None] = OrderedDict()
_lock = fork_safe(Lock())
_recorded = 0


def resume_span(principal: str | None, id: str | None, *, implicit: bool = False) -> Span:
    """The span with this id. The principal is part of the key, so nobody can resume another's conversation."""
    key = principal, id
    with _lock:
        if (span := _resumable.get(key)) is None or monotonic() - span.used > IDLE_SECONDS:
            is_lost = _forgotten.pop(hash(key), False) is None or (span is not None and _is_a_loss(span))
            span = Span(principal, id=id)
            span.implicit = implicit or id is None
            if is_lost:
                span._origins = Origins(sliding=span.implicit)
                span._origins.doubt()
        _keep(key, span)
        return span


def implicit_span(principal: str | None) -> Span:
    """The span of a principal's events outside any `span()`."""
    span = _resumable.get((principal, None))
    return span if span is not None and monotonic() - span.used < 1 else resume_span(principal, None)


def _count(characters: int) -> None:
    """Now and then, make the longest idle spans forget their sources. They then err toward asking."""
    global _recorded
    _recorded += characters
    if _recorded > MAX_KEPT_CHARACTERS // 8:
        with _lock:
            _recorded, kept = 0, [span._origins for span in reversed(_resumable.values()) if span._origins]
        room = MAX_KEPT_CHARACTERS
        for origins in kept:
            if (room := room - origins.size) < 0 and origins.size:
                origins.forget()


def _keep(key: tuple[str | None, str | None], span: Span) -> None:
    span.used = monotonic()
    _resumable[key] = span
    _resumable.move_to_end(key)
    while len(_resumable) > MAX_RESUMABLE or span.used - next(iter(_resumable.values())).used > IDLE_SECONDS:
        old_key, old = _resumable.popitem(last=False)
        if _is_a_loss(old):
            _forgotten[hash(old_key)] = None
    while len(_forgotten) > MAX_FORGOTTEN:
        _forgotten.popitem(last=False)


def _is_a_loss(span: Span) -> bool:
    """Whether dropping the span loses sources. Those that went to a store can be loaded again."""
    return span.has_read and not span.implicit and span._replica is None
