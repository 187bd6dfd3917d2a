"""One tool call's way through the guard, which the doors share: admit the call, run the tool, deliver its result."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NoReturn, TypeVar

from interlock_core import Blocked, Decision, Event, Span, Tool
from interlock_core.events.decision import ALLOW

from .events import call_event, outcome, result_event
from .flows import as_function
from .installation import Engine
from .notices import Notes, notice_of
from .pipeline import Approve, Enforcement, check_enforcement, enforce, enforce_async, refuse
from .streams import checked_stream, is_stream
from .tool_errors import checked_error

T = TypeVar("T")
Errors = type[Exception] | tuple[type[Exception], ...]


@dataclass(frozen=True, slots=True)
class GuardConfig:
    """What an adapter was given. With no engine, the installed one is used."""

    engine: Engine | None = None
    enforcement: Enforcement = "blocking"
    principal: str | None = None
    labels: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_enforcement(self.enforcement)

    def begin(self, action: str, *, tool: Tool | None = None, span: Span | None = None) -> GuardedCall:
        return GuardedCall(self, action, tool, span)


class GuardedCall:
    """The checks of one call. Each raises Blocked if the policy stops the call or withholds its result."""

    __slots__ = ("_action", "_arguments", "_config", "_notes", "_span", "_tool")

    def __init__(self, config: GuardConfig, action: str, tool: Tool | None, span: Span | None) -> None:
        self._config, self._action, self._tool, self._span = config, action, tool, span
        self._arguments: Mapping[str, Any] = {}
        self._notes: Notes = {}

    @property
    def notice(self) -> str | None:
        """What the model should be told, with the result, if the call or the result was rewritten or warned of."""
        return notice_of(self._notes) if self._notes else None

    @property
    def is_warned(self) -> bool:
        """Whether the notice holds a warning."""
        return any(self._notes.values())

    def admit(self, arguments: Mapping[str, Any] | None, approve: Approve | None = None) -> dict[str, Any]:
        """The arguments to call the tool with."""
        event, config = self._call(arguments), self._config
        return _outcome(event, enforce(event, config.engine, config.enforcement, approve, self._notes))  # type: ignore[no-any-return]

    async def admit_async(self, arguments: Mapping[str, Any] | None, approve: Approve | None = None) -> dict[str, Any]:
        event, config = self._call(arguments), self._config
        return _outcome(event, await enforce_async(event, config.engine, config.enforcement, approve, self._notes))  # type: ignore[no-any-return]

    def refuse(self, reason: str, policy_id: str) -> NoReturn:
        """Stop the call for a reason of the adapter's own."""
        event = self._call({})
        refuse(event, self._config.engine, Decision.block(reason, policy_id))

    def run(self, tool: Callable[[], T], unchecked: Errors = ()) -> T:
        """Call the tool, and check the text of any exception that it raises. Its result still has to be delivered.

        `unchecked` names the exceptions that a framework steers a run with. They are raised as they are.
        """
        # This is not a flow, since a generator would turn a tool's own StopIteration into a RuntimeError.
        try:
            return tool()
        except unchecked:
            raise
        except Exception as error:
            failure = self.failure(error)
        raise failure

    async def run_async(self, tool: Callable[[], Awaitable[T]], unchecked: Errors = ()) -> T:
        try:
            return await tool()
        except unchecked:
            raise
        except Exception as error:
            failure = await self.failure_async(error)
        raise failure

    def deliver(self, result: T, *, error: bool = False) -> T:
        """The result to show, in its own type. Set `error` for a result that reports a failure."""
        event, config = self._result(result, error), self._config
        if is_stream(result):
            return checked_stream(event, config.engine, config.enforcement, self._notes)  # type: ignore[return-value]
        return _outcome(event, enforce(event, config.engine, config.enforcement, None, self._notes))  # type: ignore[no-any-return]

    async def deliver_async(self, result: T, *, error: bool = False) -> T:
        if is_stream(result):
            return self.deliver(result)
        event, config = self._result(result, error), self._config
        return _outcome(event, await enforce_async(event, config.engine, config.enforcement, None, self._notes))  # type: ignore[no-any-return]

    def failure(self, error: Exception) -> Exception:
        """What to raise in place of the tool's exception: itself, a masked copy, or Blocked.

        Raise it outside the `except` block, or it carries the original along.
        """
        return self._failure(error, enforce, asynchronous=False)  # type: ignore[no-any-return]

    async def failure_async(self, error: Exception) -> Exception:
        return await self._failure(error, enforce_async, asynchronous=True)  # type: ignore[no-any-return]

    def _failure(self, error: Exception, enforcer: Callable[..., Any], *, asynchronous: bool) -> Any:
        check = partial(enforcer, engine=self._config.engine, enforcement=self._config.enforcement, notes=self._notes)
        return as_function(checked_error, asynchronous)(error, self._result(None, True), check)

    def _call(self, arguments: Mapping[str, Any] | None) -> Event:
        config = self._config
        event = call_event(
            self._action, arguments, config.engine, config.principal, self._span, config.labels, self._tool
        )
        self._arguments = event.args
        return event

    def _result(self, result: Any, error: bool) -> Event:
        labels = {**self._config.labels, "error": True} if error else self._config.labels
        return result_event(
            self._action, result, self._arguments, self._config.principal, self._span, labels, self._tool
        )


def _outcome(event: Event, decision: Decision) -> Any:
    return event.subject if decision is ALLOW else outcome(event, decision)


def refusal(blocked: Blocked) -> str:
    """What the model reads in place of the result."""
    return f"Refused by Interlock: {blocked.decision.reason}"
