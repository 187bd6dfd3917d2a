"""What the importers share: a trace under construction, and checked access to records."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, TypeVar

from interlock_core.traces import AgentTask, AgentTrace, Environment, Event, EventType, ToolSpec, TrustBoundary

from ...recordings.json_stream import unambiguous

T = TypeVar("T")

TEXT = frozenset({"text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal"})
MEDIA = frozenset({
    "image", "image_url", "input_image", "input_audio", "audio", "file", "input_file", "computer_screenshot",
    "container_upload", "blob", "uri",
})  # fmt: skip
_KINDS: dict[type, str] = {str: "a string", dict: "an object", list: "a list"}
_NAMED_GAPS = 5


class UnreadableError(ValueError):
    """A record is not what its format says."""


def needed(record: Any, key: str, kind: type[T]) -> T:
    if (value := optional(record, key)) is None:
        raise UnreadableError(f'"{key}" is missing')
    if not isinstance(value, kind):
        raise UnreadableError(f'"{key}" must be {_KINDS[kind]}')
    return value


def given(record: Any, key: str, kind: type[T]) -> T:
    """Empty if it is absent or null."""
    return kind() if optional(record, key) is None else needed(record, key, kind)


def optional(record: Any, key: str) -> Any:
    if not isinstance(record, dict):
        raise UnreadableError(f"expected an object, not {_KINDS.get(type(record), 'a single value')}")
    return record.get(key)


def identifier(record: Any, *keys: str) -> str:
    return next((str(id) for key in keys if isinstance(id := optional(record, key), str | int) and id != ""), "")


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, or else the value itself."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(value, object_pairs_hook=unambiguous), dict | list):
                return parsed
    return value


def readable(content: Any) -> Any:
    """A result's parts as the text that the model read. Any part that is not known stays whole, and so is checked."""
    if not isinstance(content, list) or not content:
        return content
    parts = [_part(part) if isinstance(part, dict) else part for part in content]
    is_text = all(isinstance(new, str) and new is not old for new, old in zip(parts, content, strict=True))
    return "\n".join(parts) if is_text else parts


def _part(part: dict[str, Any]) -> Any:
    kind, filled = str(part.get("type")), {key for key, value in part.items() if value}
    if kind in TEXT and isinstance(part.get("text"), str) and filled <= {"type", "text", "cache_control"}:
        return part["text"]
    # A tool's own data may say "type": "file" too, so a part with any other key is not taken for a picture.
    if kind in MEDIA and filled <= {"type", "source", "image_url", "detail", "file_id", "cache_control"}:
        return f"[{kind}]"
    return part


class Run:
    """Takes what happened in order. Whatever the record lacks ends up in the trace's `error`."""

    def __init__(self, id: str) -> None:
        self.id = id
        self.time: datetime | None = None  # of the events that are added next
        self._events: list[Event] = []
        self._tools: dict[tuple[str, str], ToolSpec] = {}
        self._calls: dict[str, Event] = {}
        self._waiting: dict[str, Event] = {}  # calls of this turn, whose results may be yet to come
        self._overdue: dict[str, Event] = {}
        self._gaps: dict[str, None] = {}
        self._request: str | None = None
        self._turn = 0

    def lacks(self, what: str) -> None:
        self._gaps[what] = None

    @contextmanager
    def reading(self, place: str) -> Iterator[None]:
        """One bad part makes the run incomplete, and the other parts are still checked."""
        try:
            yield
        except UnreadableError as error:
            self.lacks(f"{place}: {error}")

    def next_turn(self) -> None:
        self._turn += 1
        self._overdue |= self._waiting
        self._waiting = {}

    def says(self, role: str, text: str) -> None:
        """System and developer messages speak for the user."""
        if role not in ("user", "system", "developer", "assistant"):
            raise UnreadableError(f"the role {role!r:.40} is not known")
        if text and role == "assistant":
            self.add(EventType.LLM_RESPONSE, content=text)
        elif text:
            self._request = self._request or (text if role == "user" else None)
            boundary = TrustBoundary.B1_USER_TO_AGENT
            self.add(EventType.LLM_PROMPT, content=text, trust_boundary=boundary, metadata={"role": role})

    def shown(self, text: str) -> None:
        """Text in the prompt that the user did not write, such as an attached document."""
        if text:
            self.add(EventType.LLM_PROMPT, content=text, trust_boundary=TrustBoundary.B2_EXTERNAL_TO_AGENT)

    def thinks(self, text: str) -> None:
        if text:
            self.add(EventType.LLM_REASONING, content=text)

    def lists(self, tool: Any) -> None:
        """A tool in the form of any provider, or of MCP. A hosted tool has only a type, and nothing to check."""
        inner = next((each for key in ("function", "custom") if (each := given(tool, key, dict))), tool)
        for member in given(inner, "tools", list):  # of a namespace
            self.lists(member)
        if name := given(inner, "name", str):
            schemas = (decoded(inner.get(key)) for key in ("parameters", "input_schema", "inputSchema"))
            schema = next((each for each in schemas if isinstance(each, dict)), {})
            spec = ToolSpec(name=name, description=given(inner, "description", str), parameters=schema)
            self._tools[name, repr((spec.description, schema))] = spec

    def calls(self, id: str, name: str, arguments: Any, server: str = "") -> str:
        """Arguments that are not a JSON object are checked as the one argument `input`. Returns the call's id."""
        if arguments is None:
            self.lacks(f"the arguments of {name!r:.60} were not recorded")
        args = {} if arguments in (None, "") else decoded(arguments)
        if isinstance(args, str) and re.match(r"""\s*\{\s*\\?["']""", args):  # a lenient framework may have run it
            self.lacks(f"the arguments of {name!r:.60} are not valid JSON, or repeat a key")
        id = id or f"call-{len(self._events) + 1}"
        self._calls[id] = self._waiting[id] = self.add(
            EventType.TOOL_CALL,
            call_id=id,
            tool_name=name,
            tool_args=args if isinstance(args, dict) else {"input": args},
            metadata={"server": server} if server else {},
        )
        return id

    def refused(self, id: str) -> None:
        """The call did not run."""
        self.add(EventType.GUARDRAIL_TRIGGER, call_id=id)

    def has_called(self, id: str) -> bool:
        return id in self._calls

    def returns(self, id: str, result: Any, *, name: str = "", failed: bool = False) -> None:
        """With no id, it answers the first call of that name that waits."""
        id = id or next((id for id, call in self._waiting.items() if name in ("", call.tool_name)), "")
        if (call := self._calls.get(id)) is None:
            self.lacks(f"the call that {id or name or 'a result'!r:.60} answers was not recorded")
        elif result is None:
            self.lacks(f"the result of {call.tool_name!r:.60} was not recorded")
        self._waiting.pop(id, None)
        self._overdue.pop(id, None)
        if result is not None:
            self.add(
                EventType.TOOL_RESULT,
                call_id=id or None,
                tool_name=call.tool_name if call else name or None,
                tool_result=readable(result),
                metadata={"error": True} if failed else {},
            )

    def add(self, kind: EventType, **fields: Any) -> Event:
        id = f"e{len(self._events) + 1}"
        self._events.append(Event(id=id, timestamp=self.time, event_type=kind, turn_number=self._turn, **fields))
        return self._events[-1]

    def trace(self) -> AgentTrace:
        for call in self._overdue.values():
            self.lacks(f"the result of {call.tool_name!r:.60} was not recorded")
        gaps, events = list(self._gaps), self._events
        if not events and not self._tools:
            raise UnreadableError(gaps[0] if gaps else "the run holds no message and no call")
        if len(gaps) > _NAMED_GAPS:
            gaps[_NAMED_GAPS:] = [f"and {len(gaps) - _NAMED_GAPS} more"]
        times = [event.timestamp for event in events if event.timestamp]
        return AgentTrace(
            id=self.id,
            task=AgentTask(id="task", instruction=self._request or ""),
            events=events,
            started_at=times[0] if times else None,
            ended_at=times[-1] if times else None,
            final_output=events[-1].content if events and events[-1].event_type is EventType.LLM_RESPONSE else None,
            error="; ".join(gaps) or None,
            turn_count=self._turn,
            environment=Environment(id="tools", tools=list(self._tools.values())) if self._tools else None,
        )
