"""Put an ask to the approver. Only True, in time, approves."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import threading
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from interlock_core import Decision, Event, Verdict

from .process import Approver


def seek(approver: Approver, timeout: float | None, event: Event, decision: Decision) -> Decision:
    """With no timeout the approver runs in this thread, and what it raises reaches the caller."""
    if timeout is None:
        return _answered(decision, approver(event, decision))

    def ask() -> Any:
        answer = approver(event, decision)
        return asyncio.run(asyncio.wait_for(answer, timeout)) if inspect.isawaitable(answer) else answer

    try:
        return _answered(decision, _in_thread(ask).result(timeout))
    except Exception as error:
        return _unanswered(decision, error, timeout)


async def seek_async(approver: Approver, timeout: float, event: Event, decision: Decision) -> Decision:
    try:
        async with asyncio.timeout(timeout):
            if inspect.iscoroutinefunction(approver):
                answer: Any = approver(event, decision)
            else:
                answer = await asyncio.wrap_future(_in_thread(lambda: approver(event, decision)))
            return _answered(decision, await answer if inspect.isawaitable(answer) else answer)
    except Exception as error:
        return _unanswered(decision, error, timeout)


def _in_thread(function: Any) -> Future[Any]:
    """A daemon thread, so that an approver that never answers cannot keep the process alive."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def _answered(decision: Decision, answer: object) -> Decision:
    if answer is not True:
        return _refused(decision, "The approver declined.")
    rewritten = decision.modified_args is not None or decision.modified_result is not None
    return replace(
        decision, verdict=Verdict.MODIFY if rewritten else Verdict.ALLOW, reason=f"Approved: {decision.reason}"
    )


def _unanswered(decision: Decision, error: Exception, timeout: float) -> Decision:
    if isinstance(error, TimeoutError):
        return _refused(decision, f"The approver did not answer within {timeout:g} seconds.")
    return _refused(decision, f"The guard failed: the approver raised {type(error).__name__}.")


def _refused(decision: Decision, why: str) -> Decision:
    return replace(decision, verdict=Verdict.BLOCK, reason=f"{decision.reason} {why}")
