"""Server-sent events. Read as bytes, since a reader of text also breaks lines at characters that JSON may hold."""

from __future__ import annotations

from collections.abc import AsyncIterator

from .wire import check_size


class EventStream:
    """Remembers where it got to, so that a broken stream can be resumed."""

    def __init__(self) -> None:
        self.last_id: bytes | None = None
        self.retry_seconds = 1.0

    async def read(self, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        data, kind, id = bytearray(), b"", self.last_id
        async for line in _lines(chunks):
            field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
            value = value.removeprefix(b" ")
            if not line:
                self.last_id = id
                if kind in (b"", b"message") and (message := bytes(data.strip())):
                    yield message
                data, kind = bytearray(), b""
            elif field == b"data":
                data += value + b"\n"
                check_size(len(data))
            elif field == b"event":
                kind = value
            elif field == b"id":
                id = value
            elif field == b"retry" and value.isdigit():
                self.retry_seconds = max(float(value) / 1000, 0.05)


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    line, after_return = bytearray(), False
    async for chunk in chunks:
        for piece in (chunk.removeprefix(b"\n") if after_return else chunk).splitlines(keepends=True):
            line += piece
            check_size(len(line))
            if piece.endswith((b"\n", b"\r")):
                yield bytes(line.rstrip(b"\r\n"))
                line.clear()
        after_return = chunk.endswith(b"\r")
