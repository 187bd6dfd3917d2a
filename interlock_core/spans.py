"""A span: one conversation, with what its user asked and what its rules remember."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from threading import Lock
from time import monotonic
from typing import Any

from .store import MemoryStore

IDLE_SECONDS = 24 * 3600
MAX_RESUMABLE = 100_000


class Span:
    __slots__ = ("_id", "_store", "last_calls", "parent", "parent_principal", "principal", "requests", "used")

    def __init__(
        self,
        principal: str | None = None,
        parent_principal: str | None = None,
        id: str | None = None,
        parent: Span | None = None,
    ) -> None:
        self.principal, self.parent_principal, self.parent = principal, parent_principal, parent
        self._id = id
        self._store: MemoryStore | None = None
        self.requests: list[str] = []
        self.last_calls: dict[str, Mapping[str, Any]] = {}
        self.used = 0.0

    @property
    def id(self) -> str:
        """Passing this to `span(id=...)` resumes the conversation."""
        if self._id is None:
            with _lock:
                if self._id is None:
                    self._id = os.urandom(12).hex()
                    _keep((self.principal, self._id), self)
        return self._id

    @property
    def store(self) -> MemoryStore:
        if self._store is None:
            with _lock:
                self._store = self._store or MemoryStore()
        return self._store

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
_lock = Lock()


def resume_span(principal: str | None, id: str | None) -> Span:
    """The span with this id. The principal is part of the key, so nobody can resume another's conversation."""
    with _lock:
        span = _resumable.get((principal, id))
        if span is None or monotonic() - span.used > IDLE_SECONDS:
            span = Span(principal, id=id)
        _keep((principal, id), span)
        return span


def implicit_span(principal: str | None) -> Span:
    """The span of a principal's events outside any `span()`."""
    span = _resumable.get((principal, None))
    return span if span is not None and monotonic() - span.used < 1 else resume_span(principal, None)


def _keep(key: tuple[str | None, str | None], span: Span) -> None:
    span.used = monotonic()
    _resumable[key] = span
    _resumable.move_to_end(key)
    while len(_resumable) > MAX_RESUMABLE or span.used - next(iter(_resumable.values())).used > IDLE_SECONDS:
        _resumable.popitem(last=False)
