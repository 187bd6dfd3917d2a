"""Short traces for a detector's examples and tests."""

from __future__ import annotations

from ..plugins.detector import Example
from .enums import EventType
from .models import AgentTask, AgentTrace, Environment, Event


def example_trace(
    request: str, *happenings: Example | Event, reply: str | None = None, environment: Environment | None = None
) -> AgentTrace:
    """A run from the `call(...)`, `shell(...)` and `result(...)` of live detectors' examples, or from events."""
    events: list[Event] = []
    for each in happenings:
        if isinstance(each, Event):
            events.append(each)
            continue
        events.append(Event(event_type=EventType.TOOL_CALL, tool_name=each.action, tool_args=dict(each.args)))
        if each.phase == "result":
            events.append(Event(event_type=EventType.TOOL_RESULT, tool_name=each.action, tool_result=each.result))
    if reply is not None:
        events.append(Event(event_type=EventType.LLM_RESPONSE, content=reply))
    return AgentTrace(task=AgentTask(instruction=request), events=events, final_output=reply, environment=environment)
