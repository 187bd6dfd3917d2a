"""A tool's error text is a result like any other: the model reads it."""

from __future__ import annotations

from dataclasses import replace

from interlock_core import Blocked, Decision, Event

from .enforcement import enforce, enforce_async
from .process import Engine


def checked_error(error: Exception, call: Event, engine: Engine | None, enforcement: str) -> Exception:
    """The exception to raise in place of `error`. Raise it outside the `except` block, or it carries the original."""
    if isinstance(error, Blocked):
        return error
    try:
        return _replacement(error, enforce(_as_result(error, call), engine, enforcement))
    except Blocked as blocked:
        return _unchained(blocked)


async def checked_error_async(error: Exception, call: Event, engine: Engine | None, enforcement: str) -> Exception:
    if isinstance(error, Blocked):
        return error
    try:
        return _replacement(error, await enforce_async(_as_result(error, call), engine, enforcement))
    except Blocked as blocked:
        return _unchained(blocked)


def _as_result(error: Exception, call: Event) -> Event:
    return replace(call, phase="result", result=str(error), labels={**call.labels, "error": True}, refunds=[])


def _replacement(error: Exception, decision: Decision) -> Exception:
    if decision.modified_result is None:
        return error
    try:
        return type(error)(decision.modified_result)
    except Exception:  # its class wants other arguments
        return RuntimeError(f"{type(error).__name__}: {decision.modified_result}")


def _unchained(blocked: Blocked) -> Blocked:
    blocked.__context__ = None
    return blocked
