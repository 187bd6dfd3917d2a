"""The enforce functions, for checking tools in your own loop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, cast

from interlock_core import Blocked, Event, Span

from .events import call_event, outcome, result_event, span_for
from .flows import Steps, as_function
from .installation import Engine
from .pipeline import Enforcement, enforce, enforce_async
from .streams import checked_stream, is_stream

T = TypeVar("T")


def enforce_tool_call(
    action: str,
    arguments: Mapping[str, Any] | None,
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The arguments to call the tool with, which may have been rewritten. Raises Blocked if it must not run."""
    event = call_event(action, arguments, engine, principal, span, labels)
    return outcome(event, enforce(event, engine, enforcement))  # type: ignore[no-any-return]


async def enforce_tool_call_async(
    action: str,
    arguments: Mapping[str, Any] | None,
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """`enforce_tool_call` that waits for an approver without blocking the event loop."""
    event = call_event(action, arguments, engine, principal, span, labels)
    return cast("dict[str, Any]", outcome(event, await enforce_async(event, engine, enforcement)))


def enforce_tool_result(
    action: str,
    result: T,
    *,
    arguments: Mapping[str, Any] | None = None,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> T:
    """The result to give the model, which may have been rewritten. Raises Blocked if it must be withheld.

    `arguments` are by default those of the span's last call of this tool. A generator is checked as it yields.
    """
    event = result_event(action, result, arguments, principal, span, labels)
    if type(result) is not str and is_stream(result):
        return cast("T", checked_stream(event, engine, enforcement))
    return outcome(event, enforce(event, engine, enforcement))  # type: ignore[no-any-return]


async def enforce_tool_result_async(
    action: str,
    result: T,
    *,
    arguments: Mapping[str, Any] | None = None,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> T:
    """`enforce_tool_result` that waits for an approver without blocking the event loop."""
    event = result_event(action, result, arguments, principal, span, labels)
    if is_stream(result):
        return cast("T", checked_stream(event, engine, enforcement))
    return cast("T", outcome(event, await enforce_async(event, engine, enforcement)))


def enforce_tool_listing(
    server: str,
    tools: Iterable[T],
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> list[T]:
    """Those of a server's tools that the model may be shown. Raises Blocked only if the guard itself failed."""
    events = _listing_events(server, tools, principal, span, labels)
    return cast("list[T]", as_function(_shown, False)(events, enforce, engine, enforcement))


async def enforce_tool_listing_async(
    server: str,
    tools: Iterable[T],
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
    span: Span | None = None,
    labels: Mapping[str, Any] | None = None,
) -> list[T]:
    """`enforce_tool_listing` that waits for an approver without blocking the event loop."""
    events = _listing_events(server, tools, principal, span, labels)
    return cast("list[T]", await as_function(_shown, True)(events, enforce_async, engine, enforcement))


def _shown(events: list[Event], check: Callable[..., Any], engine: Engine | None, enforcement: str) -> Steps:
    """A refused tool is left out of the listing. The guard's own failure is raised, since it must not go unseen."""
    shown = []
    for event in events:
        try:
            shown.append(outcome(event, (yield check(event, engine, enforcement))))
        except Blocked as blocked:
            if blocked.decision.failed:
                raise
            import logging

            logging.getLogger("interlock").warning("hid the tool %r: %r", blocked.action, blocked.decision.reason)
    return shown


def _listing_events(
    server: str, tools: Iterable[Any], principal: str | None, span: Span | None, labels: Mapping[str, Any] | None
) -> list[Event]:
    span = span_for(principal, span)
    if isinstance(tools, Mapping | str):
        raise TypeError(f"tools must be a list of tools, not a {type(tools).__name__}")
    tools = list(tools)
    return [
        Event(
            _tool_name(tool),
            tool,
            "listing",
            principal or span.principal,
            span,
            labels={"origin": server, "tools": tools, **(labels or {})},
        )
        for tool in tools
    ]


def _tool_name(tool: Any) -> str:
    return str(tool.get("name", "") if isinstance(tool, Mapping) else getattr(tool, "name", ""))
