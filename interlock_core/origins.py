"""What a conversation has read, and from where. The guard keeps this itself, and never asks the model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from threading import RLock
from typing import Any, Literal

MAX_CHARACTERS = 64_000_000  # for one span
_ENTRY_CHARACTERS = 100  # what an entry costs beyond its text

Kind = Literal["result", "memory", "call", "request", "approval"]
Extend = Callable[[list[Any], int | None], tuple[list[Any], int]]  # a store's, for one key


class Authority(IntEnum):
    """How far a text may direct the agent. Only `VERIFIED` and above can vouch for a target."""

    UNTRUSTED = 0  # written by strangers, or by an agent that had read what strangers wrote
    OBSERVED = 1  # the agent's own note
    VERIFIED = 2
    AUTHORITATIVE = 3


@dataclass(slots=True, eq=False)
class Source:
    """A result or a memory that was read, a call's arguments, the user's request, or a target that they approved."""

    kind: Kind
    name: str
    text: str
    authority: Authority = Authority.UNTRUSTED
    # "record" where whole fields can vouch, "document" where only those of parsed data can, "prose" where none can.
    form: Literal["record", "document", "prose"] = "prose"
    url: str = ""  # where a result came from
    look_up: Callable[[], Authority] | None = None  # for authority that can be taken away after the reading

    def authority_now(self) -> Authority:
        return self.authority if self.look_up is None else self.look_up()


class Origins:
    """One span's sources, oldest first. Hold `lock` while reading them."""

    def __init__(self) -> None:
        self.lock = RLock()
        self.sources: list[Source] = []
        self.approved: set[str] = set()
        self.weakest = Authority.AUTHORITATIVE
        self.size = 0
        self.overfull = False  # sources were dropped, so what cannot be traced may still be untrusted
        self.indexes: dict[object, Any] = {}  # what detectors have worked out from `sources`, and is dropped with them
        self._unsent: list[Source] | None = None  # None until there is a store to share with
        self._received = self._requests_sent = 0
        self._store_knows_overfull = False

    def add(self, source: Source, *, is_news: bool = True) -> None:
        with self.lock:
            if is_news and self._unsent is not None:
                self._unsent.append(source)
            if source.kind == "approval":
                self.approved.add(source.text)
                return
            if source.authority < self.weakest and source.kind != "call":
                self.weakest = source.authority
            if self.size + (size := len(source.text) + _ENTRY_CHARACTERS) > MAX_CHARACTERS:
                self.forget()
            self.sources.append(source)
            self.size += size

    def forget(self) -> None:
        with self.lock:
            self.sources, self.indexes, self.size, self.overfull = [], {}, 0, True
            self.weakest = Authority.UNTRUSTED

    def exchange(self, extend: Extend, requests: list[str], conceal: Callable[[Any], Any], *, takes: bool) -> None:
        """Give the store what is new here, and take what other processes gave it, their requests included."""
        with self.lock:
            unsent = self._unsent
            if unsent is None:
                unsent = [*self.sources, *(Source("approval", "", target) for target in self.approved)]
            if self.overfull:  # whoever reads this much is overfull too
                unsent = [source for source in unsent if source.kind == "approval"]
            asked = requests[self._requests_sent :]
            entries = [conceal(_entry(each)) for each in [*(Source("request", "", one) for one in asked), *unsent]]
            if self.overfull and not self._store_knows_overfull:
                entries.append(None)
            if takes or self._received:
                theirs, self._received = extend(entries, self._received)
            else:  # they will come back with the rest, in their order
                theirs, _ = extend(entries, None)
                self.sources, self.indexes, self.size = [], {}, 0
            self._unsent = []
            if None in theirs:
                self.overfull, self.weakest = True, Authority.UNTRUSTED
            self._store_knows_overfull = self.overfull
            for source in map(_source, filter(None, theirs)):
                if source.kind != "request":
                    self.add(source, is_news=False)
                elif source.text not in requests:
                    requests.append(source.text)
            self._requests_sent = len(requests)


def _entry(source: Source) -> list[Any]:
    if source.look_up is not None:  # another process cannot look it up again
        source = replace(source, authority=Authority.UNTRUSTED)
    return [source.kind, source.name, source.text, int(source.authority), source.form, source.url]


def _source(entry: list[Any]) -> Source:
    kind, name, text, authority, form, url = entry
    return Source(kind, name, text, Authority(authority), form, url)
