"""Sort a file's records into runs. This is cheap and in order; importing each run can then happen in any process."""

from __future__ import annotations

import json
import os
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import ValidationError

from interlock_core.traces import AgentTrace

from ...recordings.events import event_fault
from ...recordings.json_stream import MAX_RECORD_BYTES, TOO_DEEP, BadLine, Record
from . import claude_code, conversations, native, otlp, rows
from .building import Run, UnreadableError, identifier

Format = Literal["native", "row", "conversation", "claude_code", "otlp"]

MAX_HELD_BYTES = 64 * 1024 * 1024  # of runs whose records are interleaved, while more of them may come
_READERS = {"row": rows.read, "conversation": conversations.read, "claude_code": claude_code.read, "otlp": otlp.read}
_UNKNOWN = 'neither an event, which has "action" and "args", nor a run in a known format'


@dataclass(slots=True)
class RawRun:
    format: Format
    line: int
    records: list[tuple[int, str]] = field(default_factory=list)  # each with its line, as JSON
    size: int = 0
    gap: str | None = None

    def add(self, line: int, text: str) -> RawRun:
        if self.size + len(text) > MAX_RECORD_BYTES:
            self.gap = f"only its first {MAX_RECORD_BYTES} bytes are read"
        else:
            self.records.append((line, text))
            self.size += len(text)
        return self

    def trace(self, file: str) -> AgentTrace:
        """Raises UnreadableError if there is nothing in it to check."""
        run = Run(f"{os.path.basename(file)}:{self.line}")
        if self.gap:
            run.lacks(self.gap)
        try:
            records = [(line, json.loads(text)) for line, text in self.records]
            if self.format == "native":
                return native.read(records[0][1], run.id)
            _READERS[self.format](run, records)
            return run.trace()
        except UnreadableError as error:  # whoever reports it names the run's line
            raise UnreadableError(str(error).removeprefix(f"line {self.line}: ")) from None
        except RecursionError:
            raise UnreadableError(TOO_DEEP) from None
        except ValidationError as error:
            raise UnreadableError(f"not a valid run ({error.errors()[0]['msg']})") from None


class Splitter:
    """For one file. Give it each record, then call `finish`."""

    def __init__(self) -> None:
        self._open: RawRun | None = None  # the conversation that the next record may go on with
        self._array = 0  # that it stands in
        self._expects = ""  # "messages", "response", or "after ID" for a request that names the response before
        self._held: OrderedDict[tuple[Format, str], RawRun] = OrderedDict()  # longest idle first
        self._held_bytes = 0
        self._released: set[int] = set()  # hashes of the ids of runs that were let go for room
        self._gap: str | None = None
        self._unused: BadLine | None = None  # to report if the file has only other spans or lines
        self._has_runs = False

    def add(self, record: Record | BadLine) -> Iterator[RawRun | BadLine]:
        try:
            if isinstance(record, BadLine):
                raise UnreadableError(record.cause)
            yield from self._sort(record)
        except (UnreadableError, RecursionError) as error:
            self._gap = self._gap or f"line {record.line} could not be read, and may be part of it"
            if self._open and self._expects == "messages":
                self._open.gap = self._open.gap or self._gap
            else:
                yield from self._close()
            yield BadLine(record.line, TOO_DEEP if isinstance(error, RecursionError) else str(error))

    def finish(self) -> Iterator[RawRun | BadLine]:
        yield from self._close()
        for run in sorted(self._held.values(), key=lambda run: run.line):
            run.gap = run.gap or self._gap
            yield run
        if self._unused and not self._has_runs:
            yield self._unused

    def _sort(self, record: Record) -> Iterator[RawRun]:
        value, line = record.value, record.line
        if record.array != self._array:
            yield from self._close()
            self._array = record.array
        if isinstance(value, list) and any(isinstance(each, dict) and conversations.is_message(each) for each in value):
            yield from self._whole("conversation", record)
        elif not isinstance(value, dict):
            raise UnreadableError(_UNKNOWN)
        elif otlp.is_export(value):
            self._unused = self._unused or BadLine(line, "no span has attributes of the GenAI conventions (gen_ai.*)")
            for span in filter(otlp.is_gen_ai, otlp.spans(value)):
                yield from self._hold("otlp", otlp.trace_id(span), line, json.dumps(span))
        elif claude_code.is_line(value) and "role" not in value and "messages" not in value:
            if claude_code.is_said(value):
                yield from self._hold("claude_code", claude_code.conversation(value), line, record.text)
            elif value["type"] not in claude_code.BOOKKEEPING:  # it may be another program's line
                self._unused = self._unused or BadLine(line, _UNKNOWN)
        elif conversations.is_message(value):
            yield from self._message(record)
        elif (request := conversations.request_of(value)) or conversations.response_of(value):
            yield from self._exchange(record, request)
        elif rows.is_row(value):
            yield from self._whole("row", record)
        elif native.is_trace(value):
            yield from self._whole("native", record)
        elif value.keys() & {"action", "args", "phase"}:
            raise UnreadableError(event_fault(value) or "a single event, not a run")
        else:
            raise UnreadableError(_UNKNOWN)

    def _whole(self, format: Format, record: Record) -> Iterator[RawRun]:
        yield from self._close()
        yield RawRun(format, record.line).add(record.line, record.text)

    def _message(self, record: Record) -> Iterator[RawRun]:
        is_response = self._expects == "response" and "stop_reason" in record.value
        if self._expects != "messages" and not is_response:
            yield from self._close()
        self._open = self._open or RawRun("conversation", record.line, gap=None if record.array else self._gap)
        self._open.add(record.line, record.text)
        self._expects = "" if is_response else "messages"

    def _exchange(self, record: Record, request: dict[str, Any] | None) -> Iterator[RawRun]:
        response = conversations.response_of(record.value)
        earlier = identifier(request or response, "previous_response_id")
        if not ((earlier and self._expects == f"after {earlier}") or (not request and self._expects == "response")):
            yield from self._close()
        self._open = (self._open or RawRun("conversation", record.line)).add(record.line, record.text)
        self._expects = f"after {identifier(response, 'id')}" if response else "response"

    def _close(self) -> Iterator[RawRun]:
        if self._open:
            yield self._open
        self._open, self._expects = None, ""

    def _hold(self, format: Format, id: str, line: int, text: str) -> Iterator[RawRun]:
        self._has_runs = True
        if (run := self._held.pop((format, id), None)) is None:
            run = RawRun(format, line)
            if hash(id) in self._released:
                run.gap = "its earlier records lie too far back in the file, and were judged as a run of their own"
        self._held_bytes -= run.size
        self._held[format, id] = run.add(line, text)
        self._held_bytes += run.size
        while self._held_bytes > MAX_HELD_BYTES and len(self._held) > 1:
            key, idle = self._held.popitem(last=False)
            self._held_bytes -= idle.size
            self._released.add(hash(key[1]))
            idle.gap = idle.gap or self._gap
            yield idle
