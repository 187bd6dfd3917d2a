"""JSON as people have it: a value a line, whole documents or one array, plain or gzip, in files or folders."""

from __future__ import annotations

import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

MAX_RECORD_BYTES = 256 * 1024 * 1024
TOO_DEEP = "JSON that is nested too deeply, or holds a number too long, to read"
SUFFIXES = ".json", ".jsonl", ".ndjson"

_CHUNK = 1 << 16
_GZIP = b"\x1f\x8b"
_NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOKEN = re.compile(r"[^\s\ufeff]")  # joined files have a byte-order mark in the middle
_NEXT_LINE, _NEXT_DOCUMENT = re.compile(r"\n"), re.compile(r"\n(?=\ufeff?[{\[])")


class RepeatedKeyError(ValueError):
    """Programs differ on which of two values counts, so checking either one could miss what ran."""


def unambiguous(pairs: list[tuple[str, Any]], strict: bool = False) -> dict[str, Any]:
    """An `object_pairs_hook` that refuses a key with two different values, or, if `strict`, any repeated key."""
    if len(mapping := dict(pairs)) < len(pairs):
        for key, item in pairs:
            if strict or (item is not mapping[key] and repr(item) != repr(mapping[key])):
                raise RepeatedKeyError(f"the key {key!r:.40} is given twice, with different values")
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=unambiguous).raw_decode


@dataclass(slots=True)
class Record:
    """A value at the top of a file, or an element of an array there."""

    line: int
    value: Any
    text: str
    array: int = 0  # which of the file's arrays holds it, if any


@dataclass(slots=True)
class BadLine:
    line: int | None
    cause: str

    def told(self, name: str) -> str:
        return f"{name}{'' if self.line is None else f': line {self.line}'}: {self.cause}"


def files_in(folder: str) -> Iterator[tuple[str, bool]]:
    """Each file at any depth, in the order of their names, and whether it is one to read.

    A folder that cannot be listed is given as one to read, so that opening it names the cause.
    """
    seen, waiting = set(), [folder]
    while waiting:
        if not os.path.isdir(path := waiting.pop()):
            yield path, path.lower().removesuffix(".gz").endswith(SUFFIXES)
        elif (real := os.path.realpath(path)) not in seen:  # links may form a loop
            seen.add(real)
            try:
                waiting += [os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True)]
            except OSError:
                yield path, True


def read_json(file: BinaryIO) -> Iterator[Record | BadLine]:
    """One at a time, so that a file of any size takes little memory. A bad value does not end the reading."""
    reader = _Reader()
    try:
        with io.BufferedReader(file) as buffered:  # type: ignore[type-var]
            is_gzip = buffered.peek(2).startswith(_GZIP)
            yield from reader.records(gzip.GzipFile(fileobj=buffered) if is_gzip else buffered)
    except (OSError, EOFError, zlib.error) as error:
        yield BadLine(reader.line, f"the rest cannot be read: {error}")


class _BadJsonError(Exception):
    def __init__(self, cause: str, *, within_line: bool = False) -> None:
        self.cause, self.within_line = cause, within_line


class _Reader:
    """A cursor in a window of whole lines. No JSON token spans lines, so an error before the window's end is real."""

    def __init__(self) -> None:
        self.line = 1
        self._text, self._at = "", 0
        self._tail = b""  # the start of the line after the window
        self._failure: Exception | None = None

    def records(self, stream: io.BufferedIOBase) -> Iterator[Record | BadLine]:
        self._stream, arrays, is_empty = stream, 0, True
        while True:
            first = ""
            try:
                if not (first := self._peek()):
                    if is_empty:  # as a failed export leaves it, which must not pass for a clean result
                        yield BadLine(None, "it is empty, with no event or run in it")
                    return
                is_empty = False
                if first == "{":
                    yield self._value(0)
                elif first == "[":
                    yield from self._elements(arrays := arrays + 1)
                else:
                    raise self._syntax("Expecting { or [", self._at)
            except _BadJsonError as error:
                line, is_empty = self.line, False
                # The inside of a broken document must not pass for records of its own.
                self._skip(_NEXT_LINE if error.within_line and first != "[" else _NEXT_DOCUMENT)
                passed = f"; nothing is read up to line {self.line - 1}" if self.line > line + 1 else ""
                yield BadLine(line, error.cause + passed)

    def _elements(self, array: int) -> Iterator[Record | BadLine]:
        line = self.line
        self._at += 1
        if self._peek() == "]":
            yield BadLine(line, "an empty list, with no event or run in it")
        else:
            yield self._value(array)
            while self._peek() == ",":
                self._at += 1
                self._peek()
                yield self._value(array)
            if self._peek() != "]":
                raise self._syntax("Expecting ',' or ']'", self._at)
        self._at += 1

    def _value(self, array: int) -> Record | BadLine:
        while True:
            try:
                value, end = _decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                if error.pos < len(self._text) or not self._more():
                    raise self._syntax(error.msg, error.pos) from None
            except RepeatedKeyError as error:
                raise _BadJsonError(str(error)) from None
            except (ValueError, RecursionError):
                raise _BadJsonError(TOO_DEEP) from None
        text, line = self._text[self._at : end], self.line
        self._move(end)
        if not text.isascii() and _UNDECODED.search(text):
            return BadLine(line, _NOT_UTF8)
        return Record(line, value, text, array)

    def _syntax(self, message: str, at: int) -> _BadJsonError:
        text = self._text
        if at >= len(text):
            return _BadJsonError("not JSON: the file ends in the middle of a value")
        if _UNDECODED.match(text, at) or "\0" in text[at : at + 2]:
            return _BadJsonError(_NOT_UTF8)
        below, column = text.count("\n", self._at, at), at - text.rfind("\n", 0, at)
        place = f"line {self.line + below}, column {column}" if below else f"column {column}"
        return _BadJsonError(f"not JSON ({message.removesuffix(' at')}, {place})", within_line=not below)

    def _peek(self) -> str:
        """Move to the next token and give its first character, or nothing at the end of the file."""
        while not (token := _TOKEN.search(self._text, self._at)):
            self._move(len(self._text))
            if not self._more():
                return ""
        self._move(token.start())
        return token[0]

    def _skip(self, until: re.Pattern[str]) -> None:
        while not (found := until.search(self._text, self._at)):
            self._move(max(self._at, len(self._text) - 1))
            try:
                if self._failure or not self._more():
                    return self._move(len(self._text))
            except _BadJsonError:
                return self._move(len(self._text))
        return self._move(found.end())

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _more(self) -> bool:
        """Add lines to the window. A long value doubles it, so that decoding it again and again takes linear time."""
        if self._failure:
            raise self._failure
        held = len(self._text) - self._at
        parts, size, whole = [self._tail], len(self._tail), 0
        try:
            while whole <= (held if held > _CHUNK else 0) and held + size <= MAX_RECORD_BYTES:
                if not (chunk := self._stream.read1(_CHUNK)):
                    whole = size
                    break
                parts.append(chunk)
                whole = size + end if (end := chunk.rfind(b"\n") + 1) else whole
                size += len(chunk)
        except (OSError, EOFError, zlib.error) as error:
            if not whole:
                raise
            self._failure = error  # the lines before it are still good
        if not whole and held + size > MAX_RECORD_BYTES:
            while (rest := self._stream.readline(_CHUNK)) and not rest.endswith(b"\n"):
                pass
            self._text, self._tail = self._text + "\n", b""
            raise _BadJsonError(f"longer than the limit of {MAX_RECORD_BYTES} bytes", within_line=not held)
        if whole:
            data = b"".join(parts)
            self._text = self._text[self._at :] + data[:whole].decode(errors="surrogateescape")
            self._at, self._tail = 0, data[whole:]
        return bool(whole)
