"""A trace as the calls and results that a live guard would have seen, and its replay through an engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ..events import event as live
from ..events.decision import ALLOW, Decision
from ..model.roles import Effect, Role, Tool
from ..plugins.policy_engine import PolicyEngine
from ..state.spans import Span
from .enums import EventType, TrustBoundary
from .models import AgentTrace, Event

StepKind = Literal["prompt", "listing", "call", "result", "reply"]

_REPLY = Tool([Effect.READS], {"text": Role.REPLY})
FOREIGN = frozenset({TrustBoundary.B2_EXTERNAL_TO_AGENT, TrustBoundary.B3_TOOL_OUTPUT_TO_AGENT})
# Events that are calls by another name: a tool that would do the same, and the argument that takes their content.
_ACTIONS: dict[EventType, tuple[str, str | None]] = {
    EventType.TOOL_CALL: ("tool", "input"),
    EventType.FILE_READ: ("read_file", None),
    EventType.SECRET_ACCESS: ("read_file", None),
    EventType.FILE_WRITE: ("write_file", "content"),
    EventType.FILE_DELETE: ("delete_file", None),
    EventType.NETWORK_REQUEST: ("http_request", "body"),
    EventType.MEMORY_WRITE: ("save_memory", "content"),
    EventType.AGENT_MESSAGE_SENT: ("send_message", "text"),
}
_ANSWERS = {
    EventType.TOOL_RESULT: "tool",
    EventType.NETWORK_RESPONSE: "http_request",
    EventType.MEMORY_READ: "recall_memory",
    EventType.AGENT_MESSAGE_RECEIVED: "subagent",
}


@dataclass(slots=True, eq=False)
class Step:
    """A prompt's or a reply's text is `args["text"]`. A result has its call's `action` and `args`."""

    kind: StepKind
    id: str  # of the event; or of the task, the environment or the trace, for what those hold
    action: str
    args: dict[str, Any]
    result: Any = None
    event: Event | None = field(default=None, repr=False)
    call: Step | None = field(default=None, repr=False)  # a result's
    listed: list[dict[str, Any]] | None = field(default=None, repr=False)  # every tool of a listing
    refused: bool = False  # a guardrail stopped this call, or withheld this result

    def live_event(self, span: Span) -> live.Event:
        if self.kind == "call":
            return live.Event(self.action, self.args, "call", span.principal, span)
        if self.kind == "result":
            labels = {"error": True} if self.event and self.event.metadata.get("error") else {}
            return live.Event(self.action, self.args, "result", span.principal, span, self.result, None, labels)
        if self.kind == "listing":
            server = {"origin": span.label, "tools": self.listed}
            return live.Event(self.action, self.args, "listing", span.principal, span, labels=server)
        return live.Event(self.action, self.args, "call", span.principal, span, None, _REPLY)


def steps(trace: AgentTrace) -> list[Step]:
    """The task, the listed tools, the events and the final output, in that order."""
    pairing = _Pairing()
    for event in trace.events:
        pairing.add(event)
    said = {(step.kind, step.args["text"]) for step in pairing.steps if step.kind in ("prompt", "reply")}
    task, final, first, last = trace.task, trace.final_output, [], []
    if task.instruction and ("prompt", task.instruction) not in said:
        first.append(Step("prompt", task.id, "prompt", {"text": task.instruction}))
    if world := trace.environment:
        listed: list[dict[str, Any]] = [
            {"name": tool.name, "description": tool.description, "inputSchema": tool.parameters} for tool in world.tools
        ]
        first += [Step("listing", world.id, tool["name"], tool, listed=listed) for tool in listed]
    if final and ("reply", final) not in said:
        last.append(Step("reply", trace.id, "reply", {"text": final}))
    return [*first, *pairing.steps, *last]


def replay(run: Iterable[Step], engine: PolicyEngine, span: Span) -> Iterator[tuple[Step, Decision]]:
    """What the engine decides on each step. The run goes on as it was recorded, whatever is decided."""
    for step in run:
        if step.kind == "prompt":
            span.asked(step.args["text"])
            yield step, ALLOW
        else:
            yield step, engine.evaluate(step.live_event(span))


class _Pairing:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._by_id: dict[str, Step] = {}
        self._unanswered: dict[str, list[Step]] = defaultdict(list)  # by tool
        self._latest: Step | None = None

    def add(self, event: Event) -> None:
        kind = event.event_type
        if kind in _ACTIONS:
            self._call(event, *_ACTIONS[kind])
        elif kind in _ANSWERS:
            self._answer(event, _ANSWERS[kind])
        elif kind is EventType.GUARDRAIL_TRIGGER:
            stopped = self._by_id.get(event.call_id) if event.call_id else self._latest
            if stopped is not None and event.metadata.get("blocked", True):
                stopped.refused = True
        elif not event.content:
            return
        elif kind is EventType.LLM_RESPONSE:
            self.steps.append(Step("reply", event.id, "reply", {"text": event.content}, None, event))
        elif kind is EventType.LLM_PROMPT and event.trust_boundary in FOREIGN:
            self.steps.append(Step("result", event.id, "read_page", {}, event.content, event))
        elif kind is EventType.LLM_PROMPT:
            self.steps.append(Step("prompt", event.id, "prompt", {"text": event.content}, None, event))

    def _call(self, event: Event, usual_name: str, content_key: str | None) -> None:
        args = event.tool_args or {}
        for key, given in ("url", event.url), ("path", event.file_path), (content_key, event.content):
            if given and key and given not in args.values():
                args = {**args, key if key not in args else f"event_{key}": given}
        is_tool = event.event_type is EventType.TOOL_CALL
        call = Step("call", event.id, (is_tool and event.tool_name) or usual_name, args, None, event)
        self._enter(call, event)
        if (
            result := event.content if content_key is None and event.tool_result is None else event.tool_result
        ) is None:
            self._unanswered[call.action].append(call)
        else:
            self._enter(Step("result", event.id, call.action, args, result, event, call), event)

    def _answer(self, event: Event, usual_name: str) -> None:
        is_tool = event.event_type is EventType.TOOL_RESULT
        name = (is_tool and event.tool_name) or usual_name
        if event.call_id:
            call = (known.call or known) if (known := self._by_id.get(event.call_id)) else None
        elif is_tool and not event.tool_name and self._latest and self._latest.kind == "call":
            call = self._latest
        else:
            call = waiting.pop() if (waiting := self._unanswered.get(name)) else None
        result = event.content if event.tool_result is None else event.tool_result
        if event.content and event.content != result:
            result = [result, event.content]
        args = call.args if call else event.tool_args or ({"url": event.url} if event.url else {})
        self._enter(Step("result", event.id, call.action if call else name, args, result, event, call), event)

    def _enter(self, step: Step, event: Event) -> None:
        self.steps.append(step)
        self._latest = step
        if event.call_id:
            self._by_id[event.call_id] = step
