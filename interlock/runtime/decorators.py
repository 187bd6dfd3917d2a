"""`guard` and `monitor`: check a function's calls and what it returns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import aclosing
from functools import partial, wraps
from typing import Any, TypeVar, cast, overload

from interlock_core import Tool

from .binding import Binder
from .guarded_call import GuardConfig, GuardedCall
from .pipeline import Enforcement

F = TypeVar("F", bound=Callable[..., Any])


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
    config = GuardConfig(None, enforcement, principal)
    tool = Tool(effects, roles) if effects or roles else None

    def decorate(function: F) -> F:
        if isinstance(function, staticmethod | classmethod):
            return cast("F", type(function)(decorate(cast("F", function.__func__))))
        if not callable(function) or isinstance(function, type):
            raise TypeError(f"guard decorates a function, not {function!r}")
        action = name or getattr(getattr(function, "func", function), "__name__", type(function).__name__)
        parameters = inspect.signature(function).parameters
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if not takes_any and (unknown := (roles or {}).keys() - parameters.keys()):
            raise ValueError(f"roles names {min(unknown)!r}, which is not a parameter of {action}")
        wrapper = wraps(function)(_wrapper(function, partial(config.begin, action, tool=tool)))
        vars(wrapper)["interlock_tool"] = action, tool  # for `interlock doctor`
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


def _wrapper(function: Callable[..., Any], begin: Callable[[], GuardedCall]) -> Callable[..., Any]:
    """A function of the same kind, since frameworks ask whether a tool is async or a generator."""
    binder = Binder(function)

    def bound(call: GuardedCall, admitted: dict[str, Any], args: Any, kwargs: Any) -> Callable[[], Any]:
        if call.notice:  # the policy may have rewritten an argument
            args, kwargs = binder.call(admitted, args, kwargs)
        return partial(function, *args, **kwargs)

    def plain(*args: Any, **kwargs: Any) -> Any:
        call = begin()
        returned = call.run(bound(call, call.admit(binder.name(args, kwargs)), args, kwargs))
        # An async function behind another decorator looks like a plain one, and returns a coroutine.
        return _finish(call, lambda: returned) if inspect.iscoroutine(returned) else call.deliver(returned)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        call = begin()
        return await _finish(call, bound(call, await call.admit_async(binder.name(args, kwargs)), args, kwargs))

    def generator(*args: Any, **kwargs: Any) -> Any:
        return (yield from plain(*args, **kwargs))

    async def async_generator(*args: Any, **kwargs: Any) -> Any:
        call = begin()
        run = bound(call, await call.admit_async(binder.name(args, kwargs)), args, kwargs)
        async with aclosing(call.deliver(run())) as checked:  # async generators have no `yield from`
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


async def _finish(call: GuardedCall, tool: Callable[[], Any]) -> Any:
    return await call.deliver_async(await call.run_async(tool))
