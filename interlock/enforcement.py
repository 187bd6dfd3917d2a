"""The one path from an event to its outcome. Decorators and adapters only translate to and from it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from io import IOBase
from time import perf_counter
from typing import Any, Literal, TypeVar, cast

from interlock_core import Blocked, Decision, Event, PolicyEngine, Span, Tool, Verdict
from interlock_core.decisions import ALLOW
from interlock_core.rules import Replacement
from interlock_core.spans import current_span, implicit_span

from . import process
from .process import Approver, Engine

Enforcement = Literal["blocking", "monitor"]
T = TypeVar("T")

_REMEMBERED_TOOLS = 256


def enforce(event: Event, engine: Engine | None, enforcement: str, approve: Approver | None = None) -> Decision:
    """The decision to go ahead with, which may carry a rewrite. Raises Blocked otherwise.

    `approve` is asked in this thread, in place of the installed approver.
    """
    installed = process.installed
    began = perf_counter() if installed.watched else 0
    decision = _evaluate(event, engine or installed.engine, enforcement)
    if decision is ALLOW and not installed.watched:
        return decision
    seconds = perf_counter() - began
    if decision.verdict is Verdict.ASK and enforcement == "blocking" and (approver := approve or installed.approver):
        from .approval import seek

        with _refunding(event):
            decision = seek(approver, None if approve else installed.approval_timeout, event, decision)
    return _settle(event, decision, enforcement, installed, seconds)


async def enforce_async(
    event: Event, engine: Engine | None, enforcement: str, approve: Approver | None = None
) -> Decision:
    installed, began = process.installed, perf_counter()
    engine = engine or installed.engine
    if isinstance(engine, PolicyEngine) and engine.setup.store is not None:  # it may wait on a disk or a lock
        import asyncio

        decision = await asyncio.to_thread(_evaluate, event, engine, enforcement)
    else:
        decision = _evaluate(event, engine, enforcement)
    if decision is ALLOW and not installed.watched:
        return decision
    seconds = perf_counter() - began
    if decision.verdict is Verdict.ASK and enforcement == "blocking" and (approver := approve or installed.approver):
        from .approval import seek, seek_async

        with _refunding(event):
            if approve:
                decision = seek(approve, None, event, decision)
            else:
                decision = await seek_async(approver, installed.approval_timeout, event, decision)
    return _settle(event, decision, enforcement, installed, seconds)


@contextmanager
def _refunding(event: Event) -> Iterator[None]:
    """A call that is cancelled or interrupted while it waits for approval will not run."""
    try:
        yield
    except BaseException:
        event.refund()
        raise


def check_enforcement(enforcement: str) -> None:
    if enforcement not in ("blocking", "monitor"):
        raise ValueError(f'enforcement must be "blocking" or "monitor", not {enforcement!r}')


def _evaluate(event: Event, engine: Engine, enforcement: str) -> Decision:
    if enforcement != "blocking":
        check_enforcement(enforcement)
    try:
        decision = engine.evaluate(event)
    except Warning:
        raise
    except Exception as error:
        return Decision.failure(type(engine).__name__, f"the engine raised {type(error).__name__}")
    if decision is ALLOW or isinstance(decision, Decision):
        return decision
    return Decision.failure(type(engine).__name__, "the engine returned no Decision")


def _settle(
    event: Event, decision: Decision, enforcement: str, installed: process.Installation, seconds: float
) -> Decision:
    if enforcement == "monitor" and decision.verdict is not Verdict.ALLOW:
        decision = Decision(observed=(*decision.observed, decision))
    if installed.audit is not None:
        try:
            installed.audit(event, decision)
        except Exception as error:
            failure = Decision.failure("audit", f"the decision could not be recorded: {type(error).__name__}")
            decision = failure if enforcement == "blocking" else Decision(observed=(*decision.observed, failure))
    for watcher in installed.watchers:
        watcher(event, decision, seconds)
    if decision is not ALLOW:
        _log(event, decision)
    if not decision.stops:
        return decision
    event.refund()
    if decision.verdict is Verdict.ASK:
        decision = replace(decision, reason=f"{decision.reason} This needs the user's approval.")
    raise Blocked(decision, event.action)


def _log(event: Event, decision: Decision) -> None:
    import logging

    logger = logging.getLogger("interlock")
    for seen in decision.observed:  # nothing else shows these, so they are warnings
        logger.warning("would %s %s of %r: %r", seen.verdict.word, event.phase, event.action, seen.reason)
    if decision.reason:
        logger.info("%s %s of %r: %r", decision.verdict.word, event.phase, event.action, decision.reason)


def begin_call(
    action: str,
    arguments: Mapping[str, Any] | None,
    engine: Engine | None,
    enforcement: str,
    principal: str | None,
    span: Span | None,
    tool: Tool | None = None,
) -> tuple[dict[str, Any], Event | None]:
    """A copy of the arguments, and the event to enforce. Most calls wake nothing, and need none."""
    span = (current_span.get() or implicit_span(principal)) if span is None else _given(span)
    args = arguments.copy() if type(arguments) is dict else _as_arguments(action, arguments)
    if len(span.last_calls) >= _REMEMBERED_TOOLS:
        span.last_calls = {}
    span.last_calls[action] = args
    installed = process.installed
    engine = engine or installed.engine
    if type(engine) is PolicyEngine and not (installed.watched or tool) and engine.passes(action, args):
        if enforcement != "blocking":
            check_enforcement(enforcement)
        return args, None
    return args, Event(action, args, "call", principal or span.principal, span, None, tool)


def _given(span: object) -> Span:
    if not isinstance(span, Span):
        raise TypeError(f"span must be what `with interlock.span(id=...) as span` gives, not {span!r}")
    return span


def _as_arguments(action: str, arguments: object) -> dict[str, Any]:
    if arguments is None or isinstance(arguments, Mapping):
        return dict(arguments or {})
    reason = f"unchecked: a call's arguments must be a mapping of names to values, not a {type(arguments).__name__}."
    raise Blocked(Decision.block(reason, "unchecked"), action)


def result_event(
    action: str, result: Any, arguments: Mapping[str, Any] | None, principal: str | None, span: Span | None
) -> Event:
    span = (current_span.get() or implicit_span(principal)) if span is None else _given(span)
    args = span.last_calls.get(action, {}) if arguments is None else arguments
    return Event(action, args, "result", principal or span.principal, span, result)


def _listing_events(
    server: str, tools: Iterable[Any], principal: str | None, span: Span | None, labels: Mapping[str, Any] | None
) -> list[Event]:
    span = (current_span.get() or implicit_span(principal)) if span is None else _given(span)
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


def outcome(event: Event, decision: Decision) -> Any:
    """The arguments, result or listed tool to go ahead with."""
    if event.phase == "result":
        return event.result if decision.modified_result is None else decision.modified_result
    if (changes := decision.modified_args) is None:
        return event.args
    return dict(changes) if isinstance(changes, Replacement) else {**event.args, **changes}


def is_stream(result: object) -> bool:
    return isinstance(result, Iterator | AsyncIterator) and not isinstance(result, IOBase)


def enforce_result(event: Event, engine: Engine | None, enforcement: str) -> Any:
    if type(event.result) is not str and is_stream(event.result):
        from .streams import checked_stream

        return checked_stream(event, engine, enforcement)
    decision = enforce(event, engine, enforcement)
    return event.result if decision is ALLOW else outcome(event, decision)


async def enforce_result_async(event: Event, engine: Engine | None, enforcement: str) -> Any:
    if is_stream(event.result):
        return enforce_result(event, engine, enforcement)
    return outcome(event, await enforce_async(event, engine, enforcement))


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
