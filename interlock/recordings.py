"""Read recorded events: JSON Lines, plain or gzip."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from interlock_core import Event, Span
from interlock_core.events import PHASES
from interlock_core.spans import resume_span

from .suggestions import suggestion

MAX_LINE_BYTES = 256 * 1024 * 1024
_GZIP = b"\x1f\x8b"


@dataclass(slots=True)
class Recorded:
    line: int
    events: list[Event]  # a row with no phase may hold both a call and its result
    row: dict[str, Any]


@dataclass(slots=True)
class BadLine:
    line: int
    cause: str


def read_events(file: BinaryIO, name: str) -> Iterator[Recorded | BadLine]:
    """One at a time, so that a log of any size takes little memory. A bad line does not end the reading."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    lines = gzip.GzipFile(fileobj=buffered) if buffered.peek(2).startswith(_GZIP) else buffered
    number = 0
    try:
        while line := lines.readline(MAX_LINE_BYTES):
            number += 1
            if len(line) == MAX_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = lines.readline(1 << 20)
                yield BadLine(number, f"longer than the limit of {MAX_LINE_BYTES} bytes")
            elif (row := _row(line, number)) is not None:
                yield row if isinstance(row, BadLine) else _recorded(row, name, number)
    except (OSError, EOFError, zlib.error) as error:
        yield BadLine(number + 1, f"the rest cannot be read: {error}")


def _row(line: bytes, number: int) -> dict[str, Any] | BadLine | None:
    try:
        text = line.decode("utf-8-sig").strip()
        if not text:
            return None
        row = json.loads(text)
    except UnicodeDecodeError:
        return BadLine(number, "not UTF-8 text; save the file as UTF-8")
    except json.JSONDecodeError as error:
        return BadLine(number, f"not JSON ({error.msg}, column {error.colno}); each line must hold one whole event")
    except (ValueError, RecursionError):
        return BadLine(number, "JSON that is nested too deeply, or holds a number too long, to read")
    fault = _fault(row)
    return BadLine(number, fault) if fault else row


def _fault(row: Any) -> str | None:
    if not isinstance(row, dict):
        return f"expected an object with action and args, not a {type(row).__name__}"
    phase = row.get("phase")
    if phase is not None and (not isinstance(phase, str) or phase not in PHASES):
        return f"unknown phase {phase!r:.40}{suggestion(str(phase)[:40], PHASES)}"
    if not isinstance(row.get("action"), str) or not row["action"]:
        return '"action" must be the name of the tool'
    # A misspelt key would otherwise pass as an event with nothing in it.
    if (needed := "result" if phase == "result" else "args") not in row:
        return f'"{needed}" is missing'
    for key, kind in ("args", dict), ("labels", dict), ("request", str):
        if not isinstance(row.get(key), kind | None):
            return f'"{key}" must be {"an object" if kind is dict else "a string"}'
    return None


def _recorded(row: dict[str, Any], name: str, number: int) -> Recorded:
    principal = None if row.get("principal") is None else str(row["principal"])
    span = Span(principal) if row.get("span") is None else resume_span(principal, f"{name}:{row['span']}")
    span.asked(row.get("request"))
    phases = [row["phase"]] if row.get("phase") else ["call", "result"] if "result" in row else ["call"]
    events = []
    for phase in phases:
        labels = dict(row.get("labels") or {})
        if phase == "listing":
            labels.setdefault("origin", f"{name}:{number}")
        result = row["result"] if phase == "result" else None
        events.append(Event(row["action"], row.get("args") or {}, phase, principal, span, result, labels=labels))
    return Recorded(number, events, row)
