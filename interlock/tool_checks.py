"""The enforce functions, for checking tools in your own loop."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from interlock_core import Blocked, Event, Span

from .enforcement import (
    Enforcement,
    begin_call,
    enforce,
    enforce_async,
    enforce_result,
    enforce_result_async,
    outcome,
    result_event,
    span_for,
)
from .process import Engine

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
    args, event = begin_call(action, arguments, engine, enforcement, principal, span)
    if event is None:
        return args
    event.labels.update(labels or ())
    return cast("dict[str, Any]", outcome(event, enforce(event, engine, enforcement)))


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
    args, event = begin_call(action, arguments, engine, enforcement, principal, span)
    if event is None:
        return args
    event.labels.update(labels or {})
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
    event = result_event(action, result, arguments, principal, span)
    if labels:
        event.labels.update(labels)
    return enforce_result(event, engine, enforcement)  # type: ignore[no-any-return]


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
    event = result_event(action, result, arguments, principal, span)
    event.labels.update(labels or {})
    return cast("T", await enforce_result_async(event, engine, enforcement))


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
    shown = []
    for event in _listing_events(server, tools, principal, span, labels):
        with _Hiding():
            shown.append(outcome(event, enforce(event, engine, enforcement)))
    return shown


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
    shown = []
    for event in _listing_events(server, tools, principal, span, labels):
        with _Hiding():
            shown.append(outcome(event, await enforce_async(event, engine, enforcement)))
    return shown


class _Hiding:
    """A refused tool is left out of the listing. The guard's own failure is raised, since it must not go unseen."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Blocked) or error.decision.failed:
            return False
        import logging

        logging.getLogger("interlock").warning("hid the tool %r: %r", error.action, error.decision.reason)
        return True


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
