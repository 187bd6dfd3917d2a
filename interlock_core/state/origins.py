"""What a conversation has read, and from where. The guard keeps this itself, and never asks the model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from threading import RLock
from typing import Any, Literal

from ..model.locks import fork_safe

MAX_CHARACTERS = 64_000_000  # for one span
DOUBTED_RESULTS = 200  # after a loss, the span asks about untraced targets until it has read this many more
_ENTRY_CHARACTERS = 100  # what an entry costs beyond its text
_SEGMENT_CHARACTERS = 64_000  # a stream is joined into sources of about this length
_OVERLAP = 300  # what a stream's next source repeats of the last, so that a target split between them is found
_OPEN_STREAMS = 512
_SUSPECTS, _SUSPECT_CHARACTERS = 200, 4000  # the latest passages that were warned of, and the length of each

Kind = Literal["result", "memory", "call", "request", "approval", "suspect"]


class Authority(IntEnum):
    """How far a text may direct the agent. Only `VERIFIED` and above can vouch for a target."""

    UNTRUSTED = 0  # written by strangers, or by an agent that had read what strangers wrote
    OBSERVED = 1  # the agent's own note
    VERIFIED = 2
    AUTHORITATIVE = 3


@dataclass(slots=True, eq=False)
class Source:
    """Something that was read, handed to a tool, asked for or approved by the user, or warned of."""

    kind: Kind
    name: str
    text: str
    authority: Authority = Authority.UNTRUSTED
    # "record" where whole fields can vouch, "document" where only those of parsed data can, "prose" where none can.
    form: Literal["record", "document", "prose"] = "prose"
    url: str = ""  # where a result came from
    look_up: Callable[[], Authority] | None = None  # for authority that can be taken away after the reading
    stream: str = ""  # sources with the same id here are consecutive pieces of one text

    def authority_now(self) -> Authority:
        return self.authority if self.look_up is None else self.look_up()


class Origins:
    """One span's sources, oldest first. Hold `lock` while reading them.

    When it is full the oldest sources go. A `sliding` record, which is kept for events outside any span, carries on
    as if it had never held them. Any other is then `in_doubt`.
    """

    def __init__(self, *, sliding: bool = False) -> None:
        self.lock = fork_safe(RLock())
        self.sliding = sliding
        self.sources: list[Source] = []
        self.dropped = 0  # how many sources came before those that are kept
        self.approved: set[str] = set()
        self.suspects: dict[str, Source] = {}  # by their text, since a process may be sent its own again
        self.weakest = Authority.AUTHORITATIVE
        self.size = 0
        self.indexes: dict[object, Any] = {}  # what detectors have worked out from `sources`
        self.unsent: list[Source] | None = None  # None until there is a store to share with
        self._doubted_results = 0
        self._taken = 0  # sources before this position have been indexed, and so must not change
        self._streams: dict[str, int] = {}  # the position of each stream's latest source

    @property
    def in_doubt(self) -> bool:
        """Whether sources were lost lately, so that a target which cannot be traced may still be untrusted."""
        return self._doubted_results > 0

    def add(self, source: Source, *, is_news: bool = True) -> None:
        with self.lock:
            if is_news and self.unsent is not None:
                self.unsent.append(source)
            if source.kind == "approval":
                self.approved.add(source.text)
                return
            if source.kind == "suspect":
                passage = source.text[:_SUSPECT_CHARACTERS]
                self.suspects[passage] = replace(source, text=passage)
                if len(self.suspects) > _SUSPECTS:
                    del self.suspects[next(iter(self.suspects))]
                return
            if source.authority < self.weakest and source.kind != "call":
                self.weakest = source.authority
            if self._doubted_results and source.kind == "result" and source.stream not in self._streams:
                self._doubted_results -= 1
            if source.stream:
                self._continue(source)
            else:
                self.sources.append(source)
                self.size += len(source.text) + _ENTRY_CHARACTERS
            if self.size > MAX_CHARACTERS:
                self._drop_oldest()

    def since(self, position: int) -> list[tuple[int, Source]]:
        """The kept sources from this position on, each with its own. Positions count dropped sources too."""
        first, self._taken = max(position, self.dropped), self.dropped + len(self.sources)
        return list(enumerate(self.sources[first - self.dropped :], first))

    def doubt(self) -> None:
        """Note that the span read something which is not here."""
        self.weakest = Authority.UNTRUSTED
        self._doubted_results = 0 if self.sliding else DOUBTED_RESULTS

    def clear(self) -> None:
        """Free the sources, without counting that as a loss."""
        with self.lock:
            self.sources, self.indexes, self._streams = [], {}, {}
            self.size = self._taken = self.dropped = 0

    def forget(self) -> None:
        with self.lock:
            self.clear()
            self.doubt()

    def _continue(self, piece: Source) -> None:
        """Join a stream's piece to those before it, so that it is traced as the whole text would be."""
        position = self._streams.pop(piece.stream, -1)
        before = self.sources[position - self.dropped].text if position >= self.dropped else None
        if before is not None and position >= self._taken and len(before) < _SEGMENT_CHARACTERS:
            self.sources[position - self.dropped] = replace(piece, text=before + piece.text)
            self.size += len(piece.text)
        else:
            position = self.dropped + len(self.sources)
            self.sources.append(replace(piece, text=(before or "")[-_OVERLAP:] + piece.text))
            self.size += len(self.sources[-1].text) + _ENTRY_CHARACTERS
        self._streams[piece.stream] = position
        if len(self._streams) > _OPEN_STREAMS:
            del self._streams[next(iter(self._streams))]

    def _drop_oldest(self) -> None:
        count = 0
        while self.size > MAX_CHARACTERS * 3 // 4 and count < len(self.sources) - 1:
            self.size -= len(self.sources[count].text) + _ENTRY_CHARACTERS
            count += 1
        self.sources, self.dropped = self.sources[count:], self.dropped + count
        self.doubt()
