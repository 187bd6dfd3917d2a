"""What a command is given to read, and how what it prints is shown."""

from __future__ import annotations

import codecs
import io
import os
import re
from typing import IO, Any

Input = str | bytes | IO[Any] | None

_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def source_of(given: Input) -> bytes | int:
    """The bytes, or a descriptor that stands where the file's reader does."""
    if given is None or isinstance(given, str | bytes):
        return given.encode() if isinstance(given, str) else given or b""
    binary = getattr(given, "buffer", given)
    if not isinstance(getattr(binary, "raw", binary), io.FileIO):  # in memory, or compressed
        return source_of(given.read())
    if given.seekable():  # its buffer may have read ahead
        given.flush()
        os.lseek(given.fileno(), given.tell(), os.SEEK_SET)
    return given.fileno()


class Display:
    """One of this process's outputs. A terminal would obey control characters, so there they are spelt out."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace") if os.isatty(descriptor) else None

    def show(self, chunk: bytes) -> None:
        from select import POLLOUT

        from .confined import ready

        if self._decoder:
            chunk = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], self._decoder.decode(chunk)).encode()
        while chunk:
            ready([(self._descriptor, POLLOUT)])  # whoever started this process may have left it non-blocking
            chunk = chunk[os.write(self._descriptor, chunk) :]
