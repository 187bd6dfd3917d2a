"""A recorded event with findings, as a small run for the HTML page."""

from __future__ import annotations

from typing import Any

import interlock_core as live

from ..report import run_entry
from ..traces import AgentTask, AgentTrace, Analysis, Event, EventType, Stop


def event_entry(
    file: str,
    line: int,
    row: dict[str, Any],
    events: list[live.Event],
    found: list[tuple[live.Event, str, live.Decision]],
) -> str:
    shown = [
        Event(
            id=event.phase,
            timestamp=None,
            event_type=EventType.TOOL_RESULT if event.phase == "result" else EventType.TOOL_CALL,
            tool_name=event.action,
            tool_args=dict(event.args),
            tool_result=event.result,
        )
        for event in events
    ]
    stops = [
        Stop.model_validate(
            {"event_id": event.phase, "action": event.action, "phase": event.phase}
            | {"verdict": word, "detector": decision.policy_id or "rule", "reason": decision.reason}
        )
        for event, word, decision in found
    ]
    task = AgentTask(id="task", instruction=row.get("request") or "")
    trace = AgentTrace(id=str(row.get("id") or f"{events[0].action}, line {line}"), task=task, events=shown)
    return run_entry(Analysis(trace=trace, source=file, line=line, stops=stops))
