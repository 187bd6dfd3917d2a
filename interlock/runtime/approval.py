"""Put an ask to the approver. Only True or TRUST, in time, approves."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from interlock_core import Decision, Event, Source, Verdict
from interlock_core.model.errors import StoreError

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..policy.controls import Channel, OperatorControls


from ..control.answers import TRUST, Answer, Approver

_POLL_SECONDS = 0.05
_ANSWERS: dict[str, Answer] = {"approved": True, "trusted": TRUST, "denied": False}


def seek(
    approver: Approver | Channel, timeout: float, at: OperatorControls, event: Event, decision: Decision
) -> Decision:
    def ask() -> Any:
        import asyncio
        import inspect

        answer = _function(approver, timeout)(event, decision)
        return asyncio.run(asyncio.wait_for(answer, timeout)) if inspect.isawaitable(answer) else answer

    try:
        if approver != "queue":
            return answered(event, decision, _in_thread(ask).result(timeout))
        looks = _looks_in_queue(timeout, at, event, decision)
        while (settled := next(looks)) is None:
            time.sleep(_POLL_SECONDS)
        return settled
    except Exception as error:
        return _unanswered(decision, error, timeout)


async def seek_async(
    approver: Approver | Channel, timeout: float, at: OperatorControls, event: Event, decision: Decision
) -> Decision:
    import asyncio
    import inspect

    try:
        if approver == "queue":
            looks = _looks_in_queue(timeout, at, event, decision)
            while (settled := await asyncio.to_thread(next, looks)) is None:
                await asyncio.sleep(_POLL_SECONDS)
            return settled
        async with asyncio.timeout(timeout):
            function = _function(approver, timeout)
            if inspect.iscoroutinefunction(function):
                answer: Any = function(event, decision)
            else:
                answer = await asyncio.wrap_future(_in_thread(lambda: function(event, decision)))
            return answered(event, decision, await answer if inspect.isawaitable(answer) else answer)
    except Exception as error:
        return _unanswered(decision, error, timeout)


def _function(approver: Approver | Channel, timeout: float) -> Approver:
    if callable(approver):
        return approver
    from ..control.terminal import ask_at_terminal

    return partial(ask_at_terminal, timeout)


def _looks_in_queue(
    timeout: float, at: OperatorControls, event: Event, decision: Decision
) -> Iterator[Decision | None]:
    """None for each look that finds no answer, and then the outcome."""
    deadline, ticket = time.monotonic() + timeout, at.queue.ticket(event, decision)
    while (ask := at.queue.poll(*ticket)).status == "pending" and time.monotonic() + _POLL_SECONDS < deadline:
        yield None
    if ask.status == "pending":
        how = f"`interlock approvals approve {ask.id}{at.queue_selector}`"
        yield _refused(decision, f"The user can approve it from their own terminal with {how}; then repeat the call.")
    else:
        yield answered(event, decision, _ANSWERS[ask.status])


def _in_thread(function: Any) -> Future[Any]:
    """A daemon thread, so that an approver that never answers cannot keep the process alive."""
    import contextvars
    import threading
    from concurrent.futures import Future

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
    return replace(
        decision, verdict=Verdict.MODIFY if rewritten else Verdict.ALLOW, reason=f"Approved: {decision.reason}"
    )


def _unanswered(decision: Decision, error: Exception, timeout: float) -> Decision:
    if isinstance(error, TimeoutError):
        return _refused(decision, f"The approver did not answer within {timeout:g} seconds.")
    if isinstance(error, OverflowError):
        return _refused(decision, f"It cannot be put to the user: {error}.")
    cause = str(error) if isinstance(error, StoreError) else getattr(error, "strerror", None)
    return _refused(decision, f"The guard failed: {cause or f'the approver raised {type(error).__name__}'}.")


def _refused(decision: Decision, why: str) -> Decision:
    return replace(decision, verdict=Verdict.BLOCK, reason=f"{decision.reason} {why}")
