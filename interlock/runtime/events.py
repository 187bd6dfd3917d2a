"""From what a caller hands over to an event, and from its decision back to what the caller goes ahead with."""

from __future__ import annotations

from collections.abc import Mapping
from types import CoroutineType
from typing import Any

from interlock_core import Decision, Event, Span, Tool
from interlock_core.events.decision import Replacement
from interlock_core.state.spans import current_span, implicit_span

from .installation import Engine
from .pipeline import refuse

Labels = Mapping[str, Any] | None

_REMEMBERED_TOOLS = 256


def call_event(
    action: str,
    arguments: Mapping[str, Any] | None,
    engine: Engine | None,
    principal: str | None,
    span: Span | None,
    labels: Labels = None,
    tool: Tool | None = None,
) -> Event:
    """It holds a copy of the arguments, which the span remembers for the tool's result."""
    span = span_for(principal, span)
    if type(arguments) is not dict and not isinstance(arguments, Mapping | None):
        kind = type(arguments).__name__
        reason = f"unchecked: a call's arguments must be a mapping of names to values, not a {kind}."
        refuse(Event(action, principal=span.principal, span=span), engine, Decision.block(reason, "unchecked"))
    if len(span.last_calls) >= _REMEMBERED_TOOLS:
        span.last_calls = {}
    span.last_calls[action] = args = dict(arguments or ())
    return Event(action, args, "call", principal or span.principal, span, None, tool, dict(labels) if labels else {})


def result_event(
    action: str,
    result: Any,
    arguments: Mapping[str, Any] | None,
    principal: str | None,
    span: Span | None,
    labels: Labels = None,
    tool: Tool | None = None,
) -> Event:
    if type(result) is CoroutineType:  # what it later gives would reach the model unchecked
        raise TypeError(f"the result of {action} is a coroutine; await it before checking it")
    span = span_for(principal, span)
    args = span.last_calls.get(action, {}) if arguments is None else arguments
    return Event(
        action, args, "result", principal or span.principal, span, result, tool, dict(labels) if labels else {}
    )


def span_for(principal: str | None, span: Span | None) -> Span:
    if span is None:
        return current_span.get() or implicit_span(principal)
    if not isinstance(span, Span):
        raise TypeError(f"span must be what `with interlock.span(id=...) as span` gives, not {span!r}")
    return span


def outcome(event: Event, decision: Decision) -> Any:
    """The arguments, result or listed tool to go ahead with."""
    if event.phase == "result":
        return event.result if decision.modified_result is None else decision.modified_result
    if (changes := decision.modified_args) is None:
        return event.args
    return dict(changes) if isinstance(changes, Replacement) else {**event.args, **changes}
