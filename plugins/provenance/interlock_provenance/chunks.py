"""Find what is new in a stream's chunk. Each is checked together with the text before it, which is already kept."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Iterator

from interlock_core import Event

from .texts import as_json

_OPEN_STREAMS = 300
_ANCHOR = 32


def fresh_text(event: Event) -> Iterator[tuple[str, str]]:
    """Each stream that the chunk adds to, by an id of its own, with the text that it adds."""
    origins, chunk = event.conversation.origins, event.result
    with origins.lock:
        streams: OrderedDict[str, tuple[str, str | None]] = origins.indexes.setdefault(fresh_text, OrderedDict())
        if isinstance(chunk, bytes):
            chunk = chunk.decode(errors="surrogateescape")
        # A list of texts holds one window for each field of a stream of structured chunks.
        is_windows = isinstance(chunk, list) and bool(chunk) and all(isinstance(item, str) for item in chunk)
        for window in [chunk] if isinstance(chunk, str) else chunk if is_windows else [None]:
            stream, seen = _continued(streams, event.action, window)
            streams[stream] = event.action, window
            streams.move_to_end(stream)
            if len(streams) > _OPEN_STREAMS:
                streams.popitem(last=False)
            yield stream, f"{as_json(chunk)}\n" if window is None else window[seen:]


def _continued(streams: OrderedDict[str, tuple[str, str | None]], tool: str, window: str | None) -> tuple[str, int]:
    """The stream that this window continues, and how much of it was seen there; or a new stream."""
    for stream, (name, before) in reversed(streams.items()):
        if name != tool:
            continue
        if window is None or before is None:
            if window is before:
                return stream, 0
        elif seen := _overlap(before, window):
            return stream, seen
    return os.urandom(6).hex(), 0


def _overlap(before: str, window: str) -> int:
    """The length of the longest end of `before` that `window` begins with."""
    if window.startswith(before):
        return len(before)
    at = -1
    while len(window) >= _ANCHOR and (at := before.find(window[:_ANCHOR], at + 1)) >= 0:
        if window.startswith(before[at:]):
            return len(before) - at
    return 0
