"""Share a named span's origins and requests with other processes, through a list in the policy's store."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .origins import Authority, Origins, Source
from .store import Store

IDLE_SECONDS = 7 * 24 * 3600  # how long an idle span is kept
_MARK_SECONDS = 365 * 24 * 3600  # how long the store remembers that there was such a span
_LOSS = None  # an entry that stands for sources which were read and are not in the list


class Replica:
    """One process's place in one span's list."""

    def __init__(self, key: str) -> None:
        self._list, self._mark = f"origins:{key}", f"span:{key}"
        self._received = self._requests_sent = 0

    def exchange(
        self, store: Store, origins: Origins, requests: list[str], mask: Callable[[Any], Any], *, load: bool
    ) -> None:
        """Save what is new here. With `load`, or once it has loaded, also take what other processes saved."""
        with origins.lock:
            entries = self._news(origins, requests, mask)
            if load or self._received:
                theirs, length = store.extend(self._list, entries, self._received, IDLE_SECONDS)
                was_known, self._received = self._received > 0, length
            else:
                theirs, length = store.extend(self._list, entries, None, IDLE_SECONDS)
                was_known = False
                origins.clear()  # they will come back with the rest, in their order
            origins.unsent = []
            if length == len(entries) and self._has_expired(store, is_written=bool(entries)):
                store.extend(self._list, [_LOSS], None, IDLE_SECONDS)
                theirs = theirs if was_known else [_LOSS]
            for entry in theirs:
                if entry is _LOSS:
                    origins.doubt()
                elif (source := _source(entry)).kind != "request":
                    origins.add(source, is_news=False)
                elif source.text not in requests:
                    requests.append(source.text)
            self._requests_sent = len(requests)

    def _news(self, origins: Origins, requests: list[str], mask: Callable[[Any], Any]) -> list[Any]:
        sources, is_incomplete = origins.unsent, False
        if sources is None:
            approved = [Source("approval", "", target) for target in origins.approved]
            sources = [*origins.sources, *origins.suspects.values(), *approved]
            is_incomplete = origins.in_doubt
        if origins.dropped:  # the list holds all that a span may keep, and must not grow without end
            approvals = [source for source in sources if source.kind == "approval"]
            sources, is_incomplete = approvals, any(source.kind in ("result", "memory") for source in sources)
        asked = [Source("request", "", request) for request in requests[self._requests_sent :]]
        return [mask(_entry(source)) for source in [*asked, *sources]] + [_LOSS] * is_incomplete

    def _has_expired(self, store: Store, *, is_written: bool) -> bool:
        """For an empty list: whether the span is old and its entries are gone, as opposed to being new."""
        is_old = store.get(self._mark) is not None
        if is_written:
            store.update(self._mark, lambda _: True, _MARK_SECONDS)
        return is_old


def _entry(source: Source) -> list[Any]:
    if source.look_up is not None:  # another process cannot look it up again
        source = replace(source, authority=Authority.UNTRUSTED)
    entry = [source.kind, source.name, source.text, int(source.authority), source.form, source.url]
    return [*entry, source.stream] if source.stream else entry


def _source(entry: list[Any]) -> Source:
    kind, name, text, authority, form, url, *stream = entry
    return Source(kind, name, text, Authority(authority), form, url, stream="".join(stream))
