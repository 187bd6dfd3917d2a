"""A span's sources, made searchable. A search costs about the same however much has been read."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

from interlock_core import Event, Origins, Role, Source, Value, read

from .spelling import encoded, normal, squashed

_SHELF_BYTES = 256 * 1024
_GRAM = 4


class Entry:
    """A source in its normal spelling, followed by whatever it held encoded."""

    def __init__(self, source: Source, position: int, event: Event) -> None:
        self.source, self.position = source, position
        self.hidden = [normal(value.text) for value in read("decoded", Value(source.text, Role.RESULT, event))]
        self.notes: dict[object, object] = {}

    @cached_property
    def text(self) -> str:
        return self._normal()

    def letters(self) -> bytes:
        return squashed(encoded(self._normal()))

    def _normal(self) -> str:
        return "\n\n".join([normal(self.source.text), *self.hidden])


class _Shelf:
    """Entries whose letters are searched as one. A full shelf knows its aligned runs of four letters.

    Wherever a needle of seven letters or more stands, the runs that it covers at one of four offsets are all there.
    """

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.letters = bytearray()
        self._ends: list[int] = []
        self._grams: array[int] | None = None

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.letters += entry.letters() + b" "
        self._ends.append(len(self.letters))

    def seal(self) -> None:
        self._grams = array("I", sorted(set(_grams(self.letters))))

    def may_hold(self, offsets: list[array[int]]) -> bool:
        if (known := self._grams) is None:
            return True
        size = len(known)
        for grams in offsets:
            for gram in grams:
                if (at := bisect_left(known, gram)) == size or known[at] != gram:
                    break
            else:
                return True
        return False

    def holding(self, needle: bytes) -> Iterator[Entry]:
        at = 0
        while (at := self.letters.find(needle, at)) >= 0:
            index = bisect_right(self._ends, at)
            yield self.entries[index]
            at = self._ends[index]


def _grams(letters: bytes | bytearray) -> array[int]:
    return array("I", letters[: len(letters) - len(letters) % _GRAM])


class _Shelves(list[_Shelf]):
    def add(self, entry: Entry) -> None:
        if not self or len(self[-1].letters) > _SHELF_BYTES:
            if self:
                self[-1].seal()
            self.append(_Shelf())
        self[-1].add(entry)

    def holding(self, needle: bytes, *, newest_first: bool = False) -> Iterator[Entry]:
        offsets = [_grams(needle[offset:]) for offset in range(_GRAM)] if len(self) > 1 else []
        for shelf in reversed(self) if newest_first else self:
            if shelf.may_hold(offsets):
                yield from reversed(list(shelf.holding(needle))) if newest_first else shelf.holding(needle)


class Library:
    """Use it under the lock of its origins."""

    def __init__(self, sources: list[Source], event: Event) -> None:
        self._sources, self._event = sources, replace(event, args={}, result=None, span=None, labels={}, refunds=[])
        self._taken = 0
        self.read, self.handed = _Shelves(), _Shelves()  # what the agent was given, and what it gave to tools

    @classmethod
    def of(cls, origins: Origins, event: Event) -> Library:
        if (library := origins.indexes.get(cls)) is None:
            library = origins.indexes[cls] = cls(origins.sources, event)
        return library

    def prepare(self) -> Library:
        for source in self._sources[self._taken :]:
            (self.handed if source.kind == "call" else self.read).add(Entry(source, self._taken, self._event))
            self._taken += 1
        return self

    def recent(self, most: int, characters: int) -> Iterator[Entry]:
        """The last entries read, newest first."""
        entries = [entry for shelf in self.read[-2:] for entry in shelf.entries[-most:]][: -most - 1 : -1]
        sizes = accumulate((len(entry.source.text) for entry in entries), initial=0)
        return (entry for entry, before in zip(entries, sizes, strict=False) if before < characters)
