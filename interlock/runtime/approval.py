"""Ask the approver about a call. It is approved only if the answer is True or TRUST, and comes in time."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
import operator
import threading
import time
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from interlock_core import Decision, Event, Source, Verdict
from interlock_core.model.errors import StoreError

from ..control.answers import TRUST, Answer, Approver
from .flows import Steps, as_function

if TYPE_CHECKING:
    from ..policy.controls import Channel, OperatorControls

_POLL_SECONDS = 0.05
_ANSWERS: dict[str, Answer] = {"approved": True, "trusted": TRUST, "denied": False}


def _seeking(
    asynchronous: bool,
    approver: Approver | Channel,
    timeout: float,
    controls: OperatorControls,
    event: Event,
    decision: Decision,
) -> Steps:
    """The decision once the approver has answered, failed or run out of time."""
    ask: Any = _ask_async if asynchronous else _ask
    blocking: Any = asyncio.to_thread if asynchronous else operator.call
    sleep: Any = asyncio.sleep if asynchronous else time.sleep
    try:
        if approver != "queue":
            return (yield ask(_function(approver, timeout), timeout, event, decision))
        deadline, queue = time.monotonic() + timeout, controls.queue
        ticket = yield blocking(queue.ticket, event, decision)
        while (asked := (yield blocking(queue.poll, *ticket))).status == "pending":
            if time.monotonic() + _POLL_SECONDS >= deadline:
                how = f"`interlock approvals approve {asked.id}{controls.queue_selector}`"
                why = f"The user can approve it from their own terminal with {how}; then repeat the call."
                return _refused(decision, why)
            yield sleep(_POLL_SECONDS)
        return (yield blocking(answered, event, decision, _ANSWERS[asked.status]))
    except Exception as error:
        return _unanswered(decision, error, timeout)


seek, seek_async = as_function(partial(_seeking, False), False), as_function(partial(_seeking, True), True)


def _ask(approver: Approver, timeout: float, event: Event, decision: Decision) -> Decision:
    def ask() -> Any:
        answer = approver(event, decision)
        return asyncio.run(asyncio.wait_for(answer, timeout)) if inspect.isawaitable(answer) else answer

    return answered(event, decision, in_thread(ask).result(timeout))


async def _ask_async(approver: Approver, timeout: float, event: Event, decision: Decision) -> Decision:
    async with asyncio.timeout(timeout):
        ask = partial(approver, event, decision)
        answer: Any = ask() if inspect.iscoroutinefunction(approver) else await asyncio.wrap_future(in_thread(ask))
        return answered(event, decision, await answer if inspect.isawaitable(answer) else answer)


def _function(approver: Approver | Channel, timeout: float) -> Approver:
    if callable(approver):
        return approver
    from ..control.terminal import ask_at_terminal

    return partial(ask_at_terminal, timeout)


def in_thread(function: Any) -> Future[Any]:
    """A daemon thread, so that a function that never returns cannot keep the process alive."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


def answered(event: Event, decision: Decision, answer: object) -> Decision:
    if answer is TRUST:
        for target in filter(None, (finding.target for finding in decision.findings)):
            event.conversation.origins.add(Source("approval", "", target))
        event.conversation.share(event.setup)
    elif answer is not True:
        return _refused(decision, "The approver declined.")
    rewritten = decision.modified_args is not None or decision.modified_result is not None
    verdict = Verdict.MODIFY if rewritten else Verdict.WARN if decision.warning else Verdict.ALLOW
    return replace(decision, verdict=verdict, reason=f"Approved: {decision.reason}")


def _unanswered(decision: Decision, error: Exception, timeout: float) -> Decision:
    if isinstance(error, TimeoutError):
        return _refused(decision, f"The approver did not answer within {timeout:g} seconds.")
    if isinstance(error, OverflowError):
        return _refused(decision, f"It cannot be put to the user: {error}.")
    cause = str(error) if isinstance(error, StoreError) else getattr(error, "strerror", None)
    return _refused(decision, f"The guard failed: {cause or f'the approver raised {type(error).__name__}'}.")


def _refused(decision: Decision, why: str) -> Decision:
    return replace(decision, verdict=Verdict.BLOCK, reason=f"{decision.reason} {why}")
