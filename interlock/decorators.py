"""`guard` and `monitor`: check a function's calls and what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import aclosing
from functools import wraps
from typing import Any, TypeVar, cast, overload

from interlock_core import Decision, Event, Tool
from interlock_core.decisions import ALLOW

from .enforcement import (
    Enforcement,
    begin_call,
    check_enforcement,
    enforce,
    enforce_async,
    enforce_result,
    enforce_result_async,
    outcome,
    result_event,
)
from .errors import checked_error, checked_error_async
from .signatures import Binder
from .streams import checked_async_generator, checked_generator

F = TypeVar("F", bound=Callable[..., Any])
Arguments = tuple[tuple[Any, ...], dict[str, Any]]


@overload
def guard(function: F, /) -> F: ...
@overload
def guard(
    *,
    principal: str | None = None,
    enforcement: Enforcement = "blocking",
    name: str | None = None,
    effects: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
) -> Callable[[F], F]: ...
def guard(
    function: F | None = None,
    /,
    *,
    principal: str | None = None,
    enforcement: Enforcement = "blocking",
    name: str | None = None,
    effects: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
) -> F | Callable[[F], F]:
    """Check every call of a function, and its result or error, against the installed policy.

    `effects` and `roles` declare what the tool does and what its arguments are, where its names do not say.
    """
    check_enforcement(enforcement)
    tool = Tool(effects, roles) if effects or roles else None

    def decorate(function: F) -> F:
        if isinstance(function, staticmethod | classmethod):
            return cast("F", type(function)(decorate(cast("F", function.__func__))))
        if not callable(function) or isinstance(function, type):
            raise TypeError(f"guard decorates a function, not {function!r}")
        guarded = _Guarded(function, name, principal, enforcement, tool)
        wrapper = wraps(function)(guarded.wrapper())
        vars(wrapper)["interlock_tool"] = guarded.action, tool  # for `interlock doctor`
        return cast("F", wrapper)

    return decorate if function is None else decorate(function)


@overload
def monitor(function: F, /) -> F: ...
@overload
def monitor(
    *,
    principal: str | None = None,
    name: str | None = None,
    effects: Iterable[str] = (),
    roles: Mapping[str, str] | None = None,
) -> Callable[[F], F]: ...
def monitor(function: Any = None, /, **options: Any) -> Any:
    """Like `guard`, but only records what it would have done."""
    decorate = guard(enforcement="monitor", **options)
    return decorate if function is None else decorate(function)


class _Guarded:
    def __init__(
        self, function: Callable[..., Any], name: str | None, principal: str | None, enforcement: str, tool: Tool | None
    ) -> None:
        self._function, self._principal, self._enforcement, self._tool = function, principal, enforcement, tool
        self.action = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        self._binder = Binder(function)
        parameters = inspect.signature(function).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if tool and not takes_any and (unknown := dict(tool.roles).keys() - parameters.keys()):
            raise ValueError(f"roles names {min(unknown)!r}, which is not a parameter of {self.action}")

    def wrapper(self) -> Callable[..., Any]:
        function, enforcement = self._function, self._enforcement

        def plain(*args: Any, **kwargs: Any) -> Any:
            pending, (args, kwargs) = self._admit(args, kwargs)
            try:
                returned = function(*args, **kwargs)
            except Exception as error:
                failure = checked_error(error, pending, None, enforcement)
            else:
                if inspect.iscoroutine(returned):  # an async function behind another decorator
                    return self._finish(pending, lambda: returned)
                return enforce_result(_with_result(pending, returned), None, enforcement)
            raise failure

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            pending, (args, kwargs) = await self._admit_async(args, kwargs)
            return await self._finish(pending, lambda: function(*args, **kwargs))

        def generator(*args: Any, **kwargs: Any) -> Any:
            pending, (args, kwargs) = self._admit(args, kwargs)
            return (yield from checked_generator(function(*args, **kwargs), pending, None, enforcement))

        async def async_generator(*args: Any, **kwargs: Any) -> Any:
            pending, (args, kwargs) = await self._admit_async(args, kwargs)
            checked = checked_async_generator(function(*args, **kwargs), pending, None, enforcement)
            async with aclosing(checked):  # async generators have no `yield from`
                step = checked.asend(None)
                while True:
                    try:
                        chunk = await step
                    except StopAsyncIteration:
                        return
                    try:
                        step = checked.asend((yield chunk))
                    except Exception as thrown:
                        step = checked.athrow(thrown)

        if inspect.isasyncgenfunction(function):
            return async_generator
        if inspect.isgeneratorfunction(function):
            return generator
        return coroutine if inspect.iscoroutinefunction(function) else plain

    def _admit(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Event, Arguments]:
        """The event for the call's result, which is yet to be filled in, and the arguments to call with."""
        named, call = self._begin(args, kwargs)
        return self._admitted(named, call, enforce(call, None, self._enforcement) if call else ALLOW, args, kwargs)

    async def _admit_async(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Event, Arguments]:
        named, call = self._begin(args, kwargs)
        decision = await enforce_async(call, None, self._enforcement) if call else ALLOW
        return self._admitted(named, call, decision, args, kwargs)

    async def _finish(self, pending: Event, run: Callable[[], Any]) -> Any:
        try:
            returned = await run()
        except Exception as error:
            failure = await checked_error_async(error, pending, None, self._enforcement)
        else:
            return await enforce_result_async(_with_result(pending, returned), None, self._enforcement)
        raise failure

    def _begin(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[dict[str, Any], Event | None]:
        named = self._binder.name(args, kwargs)
        return begin_call(self.action, named, None, self._enforcement, self._principal, None, self._tool)

    def _admitted(
        self, named: dict[str, Any], call: Event | None, decision: Decision, args: Any, kwargs: dict[str, Any]
    ) -> tuple[Event, Arguments]:
        pending = result_event(self.action, None, named, self._principal, None)
        pending.tool = self._tool
        if call is None or decision.modified_args is None:
            return pending, (args, kwargs)
        return pending, self._binder.call(outcome(call, decision), args, kwargs)


def _with_result(pending: Event, returned: Any) -> Event:
    pending.result = returned
    return pending
