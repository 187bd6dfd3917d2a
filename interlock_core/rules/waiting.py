"""Run a slow or async check apart from its caller, so that the wait for it can end."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterable, Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache
from inspect import isawaitable
from threading import Thread, current_thread
from typing import Any

from ..model.errors import GuardError

_LOOP_THREAD = "interlock-loop"


def wait_for(check: Callable[[], Any], timeout: float) -> Any:
    """What `check` returns, awaited if need be. Raises GuardError once `timeout` seconds have passed.

    Each check has a thread of its own, since in a pool the ones that hang would starve the rest.
    """
    answer: Future[Any] = Future()
    is_nested = current_thread().name == _LOOP_THREAD  # an async check runs another, and so holds the shared loop

    def run() -> None:
        try:
            if isawaitable(returned := check()):
                pending = _within(returned, timeout)
                if is_nested:
                    returned = asyncio.run(pending)
                else:
                    returned = asyncio.run_coroutine_threadsafe(pending, _loop(os.getpid())).result()
            answer.set_result(returned)
        except BaseException as error:
            answer.set_exception(error)

    Thread(target=copy_context().run, args=(run,), name="interlock-check", daemon=True).start()
    try:
        return answer.result(timeout)
    except TimeoutError:
        raise GuardError(f"it gave no answer in {timeout:g} s") from None


def gathered(answers: list[Any], then: Callable[[list[Any]], Any]) -> Any:
    """`then(answers)`. If any is async, a coroutine that first awaits them all at once."""

    async def awaited() -> Any:
        return then(await asyncio.gather(*map(_settled, answers)))

    return awaited() if any(isinstance(each, Awaitable | AsyncIterable) for each in answers) else then(answers)


async def _settled(answer: Any) -> Any:
    if isinstance(answer, AsyncIterable):
        return [each async for each in answer]
    return await answer if isawaitable(answer) else answer


async def _within(pending: Awaitable[Any], timeout: float) -> Any:
    return await asyncio.wait_for(pending, timeout)


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop serves every async check of a process, so that a check can keep a connection open."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name=_LOOP_THREAD, daemon=True).start()
    return loop
