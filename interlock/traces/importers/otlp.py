"""OpenTelemetry GenAI spans in OTLP JSON. The spans of one trace are one run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from .building import MEDIA, Run, UnreadableError, decoded, given, identifier, needed, optional

_MODEL_CALLS = ("chat", "text_completion", "generate_content")


def is_export(record: dict[str, Any]) -> bool:
    return "resourceSpans" in record or "resource_spans" in record


def spans(export: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for resource in _list(export, "resourceSpans"):
        for scope in _list(resource, "scopeSpans"):
            yield from given(scope, "spans", list)


def trace_id(span: dict[str, Any]) -> str:
    return identifier(span, "traceId", "trace_id")


def is_gen_ai(span: dict[str, Any]) -> bool:
    return any(given(attribute, "key", str).startswith("gen_ai.") for attribute in given(span, "attributes", list))


def read(run: Run, records: list[tuple[int, Any]]) -> None:
    """A span speaks twice: what went in when it starts, and what came out when it ends."""
    run.id = trace_id(records[0][1]) or run.id
    moments: list[tuple[int, int, int, bool, _Span]] = []
    once = {repr(span): (line, span) for line, span in records}  # an exporter that retries sends a span twice
    for number, (line, span) in enumerate(once.values()):
        with run.reading(f"line {line}"):
            start, end = _nanoseconds(span, "startTimeUnixNano"), _nanoseconds(span, "endTimeUnixNano")
            each = _Span(span)
            moments += [(start, number, line, False, each), (max(start, end), number, line, True, each)]
    reader = _Reader(run, [span for *_, has_ended, span in moments if has_ended])
    for time, _, line, has_ended, each in sorted(moments, key=lambda moment: moment[:4]):
        with run.reading(f"line {line}"):
            run.time = None
            with suppress(OverflowError, ValueError, OSError):
                run.time = datetime.fromtimestamp(time / 1e9, UTC) if time else None
            (reader.end if has_ended else reader.start)(each)


class _Span:
    def __init__(self, span: dict[str, Any]) -> None:
        self.attributes = _pairs(given(span, "attributes", list))
        for event in given(span, "events", list):  # where some instrumentations keep the messages
            self.attributes = _pairs(given(event, "attributes", list)) | self.attributes
        self.operation = self.attributes.get("gen_ai.operation.name")
        self.is_tool = self.operation == "execute_tool" or "gen_ai.tool.name" in self.attributes
        self.call_id = identifier(self.attributes, "gen_ai.tool.call.id")
        status, error = given(span, "status", dict), self.attributes.get("error.type")
        self.failed = bool(error) or status.get("code") in (2, "STATUS_CODE_ERROR")
        self.failure = (status.get("message") or error) if self.failed else None

    def listed(self, key: str) -> list[Any]:
        return given({key: decoded(self.attributes.get(key))}, key, list)

    def parts(self, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for message in self.listed(key):
            for part in needed(message, "parts", list):
                needed(part, "type", str)
                yield needed(message, "role", str), part


class _Reader:
    """Every request repeats the conversation so far, and a call may be both in a message and a span of its own."""

    def __init__(self, run: Run, spans: list[_Span]) -> None:
        self._run = run
        self._said: set[tuple[str, str]] = set()
        self._executed = {span.call_id for span in spans if span.is_tool}
        self._results: dict[str, Any] = {}
        self._arguments: dict[str, Any] = {}
        for span in spans:
            with suppress(UnreadableError):  # reported when its turn comes
                for _, part in (*span.parts("gen_ai.input.messages"), *span.parts("gen_ai.output.messages")):
                    if part["type"] == "tool_call":
                        self._arguments[identifier(part, "id")] = part.get("arguments")
                    elif part["type"] == "tool_call_response":
                        self._results[identifier(part, "id")] = part.get("response", part.get("result"))

    def start(self, span: _Span) -> None:
        run, attributes = self._run, span.attributes
        if span.is_tool:
            name = needed(attributes, "gen_ai.tool.name", str)
            if description := attributes.get("gen_ai.tool.description"):
                run.lists({"name": name, "description": description})
            known = self._arguments.get(span.call_id) if span.call_id else None
            span.call_id = run.calls(span.call_id, name, attributes.get("gen_ai.tool.call.arguments", known))
            return
        if span.operation in _MODEL_CALLS and "gen_ai.input.messages" not in attributes:
            run.lacks("the model's messages were not recorded (gen_ai.input.messages)")
        if span.operation in _MODEL_CALLS:
            run.next_turn()
        for tool in span.listed("gen_ai.tool.definitions"):
            run.lists(tool)
        instructions = decoded(attributes.get("gen_ai.system_instructions")) or []
        for part in instructions if isinstance(instructions, list) else [{"type": "text", "content": instructions}]:
            self._add("system", part)
        for role, part in span.parts("gen_ai.input.messages"):
            self._add(role, part)

    def end(self, span: _Span) -> None:
        if span.is_tool and self._run.has_called(span.call_id):
            result = span.attributes.get("gen_ai.tool.call.result", self._results.get(span.call_id))
            self._run.returns(span.call_id, span.failure if result is None else result, failed=span.failed)
        for role, part in span.parts("gen_ai.output.messages"):
            self._add(role, part)

    def _add(self, role: str, part: Any) -> None:
        run, kind, id = self._run, needed(part, "type", str), identifier(part, "id")
        if kind in MEDIA or (id and id in self._executed) or (said := (role, repr(part))) in self._said:
            return
        self._said.add(said)
        if kind == "text":
            run.says(role, given(part, "content", str))
        elif kind in ("reasoning", "thinking"):
            run.thinks(given(part, "content", str))
        elif kind in ("tool_call", "server_tool_call"):
            if not run.has_called(id):
                run.calls(id, needed(part, "name", str), part.get("arguments", part.get(kind)))
        elif kind in ("tool_call_response", "server_tool_call_response"):
            run.returns(id, part.get("response", part.get("result", part.get(kind))))
        else:
            raise UnreadableError(f"a part of the type {kind!r:.40} is not known")


def _list(record: Any, name: str) -> list[Any]:
    return given(record, name, list) or given(record, _snake_case(name), list)


def _snake_case(name: str) -> str:
    """Protobuf's JSON may keep a field's own name."""
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)


def _nanoseconds(span: dict[str, Any], name: str) -> int:
    try:
        return int(span.get(name) or span.get(_snake_case(name)) or 0)
    except (TypeError, ValueError, OverflowError):
        raise UnreadableError(f'"{name}" must be a number') from None


def _pairs(attributes: list[Any]) -> dict[str, Any]:
    return {given(attribute, "key", str): _plain(optional(attribute, "value")) for attribute in attributes}


def _plain(value: Any) -> Any:
    """OTLP wraps each value in an object whose one key names its type."""
    if not isinstance(value, dict):
        return value
    for kind, inner in value.items():
        if kind.startswith("array"):
            return [_plain(each) for each in given(inner, "values", list)]
        if kind.startswith("kvlist"):
            return _pairs(given(inner, "values", list))
        if kind.startswith("int") and isinstance(inner, str):
            with suppress(ValueError):
                return int(inner)
        return inner
    return None
