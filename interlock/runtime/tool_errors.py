"""A tool's error text is a result like any other: the model reads it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from interlock_core import Blocked, Decision, Event

from .flows import Steps


def checked_error(error: Exception, call: Event, check: Callable[[Event], Any]) -> Steps:
    """The exception to raise in place of `error`. Raise it outside the `except` block, or it carries the original."""
    if isinstance(error, Blocked):
        return error
    event = replace(call, phase="result", result=str(error), labels={**call.labels, "error": True}, refunds=[])
    try:
        return _replacement(error, (yield check(event)))
    except Blocked as blocked:
        blocked.__context__ = None
        return blocked


def _replacement(error: Exception, decision: Decision) -> Exception:
    if decision.modified_result is None:
        return error
    try:
        return type(error)(decision.modified_result)
    except Exception:  # its class wants other arguments
        return RuntimeError(f"{type(error).__name__}: {decision.modified_result}")
