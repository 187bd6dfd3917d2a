"""Read recorded events."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from interlock_core import Event, Span
from interlock_core.events.event import PHASES
from interlock_core.state.spans import resume_span

from .._suggest import suggestion
from .json_stream import BadLine, read_json


@dataclass(slots=True)
class Recorded:
    line: int
    events: list[Event]  # a row with no phase may hold both a call and its result
    row: dict[str, Any]


def read_events(file: BinaryIO, name: str) -> Iterator[Recorded | BadLine]:
    for record in read_json(file):
        if isinstance(record, BadLine):
            yield record
        elif fault := event_fault(record.value):
            yield BadLine(record.line, fault)
        else:
            yield recorded(record.value, name, record.line)


def event_fault(row: Any) -> str | None:
    """Why the row is not an event."""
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
    if phase not in (None, "result") and row.get("result"):
        return f'a {phase} has no "result"; leave "phase" out to check a call and its result'
    for key, kind in ("args", dict), ("labels", dict), ("request", str):
        if not isinstance(row.get(key), kind | None):
            return f'"{key}" must be {"an object" if kind is dict else "a string"}'
    return None


def phases_in(row: dict[str, Any]) -> list[str]:
    return [row["phase"]] if row.get("phase") else ["call", "result"] if "result" in row else ["call"]


def recorded(
    row: dict[str, Any], name: str, number: int, resume: Callable[[str | None, str], Span] = resume_span
) -> Recorded:
    principal = None if row.get("principal") is None else str(row["principal"])
    span = Span(principal) if row.get("span") is None else resume(principal, f"{name}:{row['span']}")
    span.asked(row.get("request"))
    events = []
    for phase in phases_in(row):
        labels = dict(row.get("labels") or {})
        if phase == "listing":
            labels.setdefault("origin", f"{name}:{number}")
        result = row["result"] if phase == "result" else None
        events.append(Event(row["action"], row.get("args") or {}, phase, principal, span, result, labels=labels))
    return Recorded(number, events, row)
