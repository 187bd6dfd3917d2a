"""One tool call's way through the guard, for adapters: admit the call, then deliver its result or its error."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from interlock_core import Blocked, Decision, Event, Span, Tool, Verdict
from interlock_core.decisions import ALLOW

from .enforcement import (
    Approve,
    Enforcement,
    begin_call,
    check_enforcement,
    enforce,
    enforce_async,
    is_stream,
    outcome,
    refuse,
    result_event,
    span_for,
)
from .errors import checked_error, checked_error_async
from .process import Engine
from .streams import checked_stream

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """What an adapter was given. With no engine, the installed one is used."""

    engine: Engine | None = None
    enforcement: Enforcement = "blocking"
    principal: str | None = None
    labels: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_enforcement(self.enforcement)

    def passage(self, action: str, *, tool: Tool | None = None, span: Span | None = None) -> Passage:
        return Passage(self, action, tool, span)


class Passage:
    """Every method raises Blocked where the policy says so."""

    __slots__ = ("_action", "_arguments", "_at", "_notes", "_span", "_tool")

    def __init__(self, at: Checkpoint, action: str, tool: Tool | None, span: Span | None) -> None:
        self._at, self._action, self._tool, self._span = at, action, tool, span
        self._arguments: dict[str, Any] = {}
        self._notes: list[str] = []

    @property
    def notice(self) -> str | None:
        """What the model should be told, with the result, if the call or the result was rewritten."""
        return f"[Interlock] {' '.join(self._notes)}" if self._notes else None

    def admit(self, arguments: Mapping[str, Any] | None, approve: Approve | None = None) -> dict[str, Any]:
        """The arguments to call the tool with."""
        if (event := self._call(arguments)) is None:
            return self._arguments
        return self._noted(event, enforce(event, self._at.engine, self._at.enforcement, approve))  # type: ignore[no-any-return]

    async def admit_async(self, arguments: Mapping[str, Any] | None, approve: Approve | None = None) -> dict[str, Any]:
        if (event := self._call(arguments)) is None:
            return self._arguments
        return self._noted(event, await enforce_async(event, self._at.engine, self._at.enforcement, approve))  # type: ignore[no-any-return]

    def refuse(self, reason: str, policy_id: str) -> NoReturn:
        """Stop the call for a reason of the adapter's own."""
        span = span_for(self._at.principal, self._span)
        event = Event(
            self._action, {}, "call", self._at.principal or span.principal, span, labels=dict(self._at.labels)
        )
        refuse(event, self._at.engine, Decision.block(reason, policy_id))

    def deliver(self, result: T, *, error: bool = False) -> T:
        """The result to show, in its own type. Set `error` for a result that reports a failure."""
        event, at = self._result(result, error), self._at
        if is_stream(result):
            return checked_stream(event, at.engine, at.enforcement)  # type: ignore[return-value]
        return self._noted(event, enforce(event, at.engine, at.enforcement))  # type: ignore[no-any-return]

    async def deliver_async(self, result: T, *, error: bool = False) -> T:
        if is_stream(result):
            return self.deliver(result)
        event = self._result(result, error)
        return self._noted(event, await enforce_async(event, self._at.engine, self._at.enforcement))  # type: ignore[no-any-return]

    def failure(self, error: Exception) -> Exception:
        """What to raise in place of the tool's exception: itself, a masked copy, or Blocked.

        Raise it outside the `except` block, or it carries the original along.
        """
        return checked_error(error, self._result(None, True), self._at.engine, self._at.enforcement)

    async def failure_async(self, error: Exception) -> Exception:
        return await checked_error_async(error, self._result(None, True), self._at.engine, self._at.enforcement)

    def _call(self, arguments: Mapping[str, Any] | None) -> Event | None:
        at = self._at
        self._arguments, event = begin_call(
            self._action, arguments, at.engine, at.enforcement, at.principal, self._span, self._tool
        )
        if event is not None:
            event.labels.update(at.labels)
        return event

    def _result(self, result: Any, error: bool) -> Event:
        event = result_event(self._action, result, self._arguments, self._at.principal, self._span)
        event.tool = self._tool
        event.labels.update(self._at.labels, **({"error": True} if error else {}))
        return event

    def _noted(self, event: Event, decision: Decision) -> Any:
        if decision is ALLOW:
            return event.subject
        if decision.verdict is Verdict.MODIFY:
            self._notes.append(f"The {event.phase} was changed. {decision.reason}")
        return outcome(event, decision)


def refusal(blocked: Blocked) -> str:
    """What the model reads in place of the result."""
    return f"Refused by Interlock: {blocked.decision.reason}"
