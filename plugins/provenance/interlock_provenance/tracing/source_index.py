"""A span's sources, made searchable when first needed. A search costs about the same however much has been read."""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import Any

from interlock_core import Event, Origins, Role, Source, Value, read

from .spelling import encoded, normal, squashed

_SHELF_BYTES, _SMALL = 256 * 1024, 16 * 1024
_GRAM, _STRIDE = 8, 4
_INDEX_SEARCHES = 200  # indexing a text costs about as much as searching it this often
_RECENT_SOURCES, _RECENT_CHARACTERS = 40, 400_000
_STREAM_CHARACTERS = 32_000_000  # as much as one whole result may hold
_AS_RUNS = bytes.maketrans((ascii_letters + digits).encode(), b"a" * 62)
_ENCODED_RUN = b"a" * 20


class Entry:
    """A source in its normal spelling, followed by whatever it held encoded."""

    __slots__ = ("_event", "_hidden", "_text", "notes", "position", "source")

    def __init__(self, source: Source, position: int, event: Event) -> None:
        self.source, self.position, self._event = source, position, event
        self._hidden: tuple[str, ...] | None = None
        self._text: str | None = None
        self.notes: dict[object, Any] = {}

    @property
    def hidden(self) -> tuple[str, ...]:
        if self._hidden is None:
            text = self.source.text  # `normal` undoes the encodings that need no long run and no other script
            is_plain = text.isascii() and " 20 " not in text and _ENCODED_RUN not in text.encode().translate(_AS_RUNS)
            found = () if is_plain else read("decoded", Value(text, Role.RESULT, self._event))
            self._hidden = tuple(normal(_legible(value.text)) for value in found) if found else ()
        return self._hidden

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self.unkept_text()
        return self._text

    def unkept_text(self) -> str:
        text = self._text or normal(self.source.text)
        return "\n\n".join([text, *self.hidden]) if self._text is None and self.hidden else text


def _legible(decoded: str) -> str:
    """Binary data that was taken for text is mostly scraps between bad bytes, and too short to name anything."""
    return decoded if "\ufffd" not in decoded else "\n".join(part for part in decoded.split("\ufffd") if len(part) > 7)


class _Shelf:
    """Entries whose letters are searched as one. A full or busy shelf knows the eight letters at every fourth place.

    Wherever a needle of eleven letters or more stands, the runs that it covers at one of four offsets are all there.
    """

    def __init__(self) -> None:
        self.letters = bytearray()
        self.entries: list[Entry] = []
        self._ends: list[int] = []
        self._grams: array[int] | None = None  # sorted, once it is full
        self._open_grams: set[int] = set()  # until then, those of its first `_indexed` letters
        self._indexed = self.searches = 0

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.letters += squashed(encoded(entry.unkept_text())) + b" "
        self._ends.append(len(self.letters))

    def seal(self) -> None:
        self._grams, self._open_grams = array("Q", sorted(self._grams_so_far())), set()

    def _grams_so_far(self) -> set[int]:
        if self._indexed < len(self.letters):
            self._open_grams |= _grams(self.letters[max(self._indexed - _GRAM, 0) // _STRIDE * _STRIDE :])
            self._indexed = len(self.letters)
        return self._open_grams

    def may_hold(self, offsets: list[set[int]]) -> bool:
        if (known := self._grams) is None:
            self.searches += 1
            return not offsets or self.searches < _INDEX_SEARCHES or any(map(self._grams_so_far().issuperset, offsets))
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


def _grams(letters: bytes | bytearray) -> set[int]:
    tails = (letters[start:] for start in range(0, _GRAM, _STRIDE))
    return set().union(*(array("Q", tail[: len(tail) - len(tail) % _GRAM]) for tail in tails))


class _Shelves:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._shelves = [_Shelf()]
        self._shelved = 0

    def prepare(self) -> None:
        for entry in self.entries[self._shelved :]:
            if len(self._shelves[-1].letters) > _SHELF_BYTES:
                self._shelves[-1].seal()
                self._shelves.append(_Shelf())
            self._shelves[-1].add(entry)
            self._shelved += 1

    def drop_before(self, position: int) -> None:
        """Free the shelves that hold only sources which the span has dropped."""
        self.prepare()
        while len(self._shelves) > 1 and self._shelves[0].entries[-1].position < position:
            count = len(self._shelves.pop(0).entries)
            del self.entries[:count]
            self._shelved -= count

    def holding(self, needle: bytes, *, newest_first: bool = False, lately: bool = False) -> Iterator[Entry]:
        """With `lately`, only among the last few hundred thousand letters."""
        self.prepare()
        shelves = self._shelves[-2:] if lately else self._shelves
        is_indexed = len(shelves) > 1 or (shelves[0].searches >= _INDEX_SEARCHES and len(shelves[0].letters) > _SMALL)
        offsets = [_grams(needle[offset:]) for offset in range(_STRIDE)] if is_indexed else []
        for shelf in reversed(shelves) if newest_first else shelves:
            if shelf.may_hold(offsets):
                yield from reversed(list(shelf.holding(needle))) if newest_first else shelf.holding(needle)


class SourceIndex:
    """Use it under the lock of its origins."""

    def __init__(self, event: Event) -> None:
        self._event, self._taken, self._dropped = Event("read", setup=event.setup), 0, 0
        self.read, self.handed = _Shelves(), _Shelves()  # what the agent was given, and what it gave to tools

    @classmethod
    def of(cls, origins: Origins, event: Event) -> SourceIndex:
        index: SourceIndex = origins.indexes.get(cls) or origins.indexes.setdefault(cls, cls(event))
        for position, source in origins.since(index._taken):
            shelves = index.handed if source.kind == "call" else index.read
            shelves.entries.append(Entry(source, position, index._event))
            index._taken = position + 1
        if origins.dropped > index._dropped:
            index._dropped = origins.dropped
            index.read.drop_before(origins.dropped)
            index.handed.drop_before(origins.dropped)
        return index

    def prepare(self) -> None:
        self.read.prepare()
        self.handed.prepare()

    def recent(self) -> Iterator[Entry]:
        """The last entries read, newest first. Those of one stream count as one."""
        characters_left, sources, stream = _RECENT_CHARACTERS, _RECENT_SOURCES, None
        for entry in reversed(self.read.entries):
            if not (entry.source.stream and entry.source.name == stream and characters_left > -_STREAM_CHARACTERS):
                sources -= 1
                if sources < 0 or characters_left < 0:
                    return
            yield entry
            characters_left, stream = (
                characters_left - len(entry.source.text),
                entry.source.name if entry.source.stream else None,
            )
