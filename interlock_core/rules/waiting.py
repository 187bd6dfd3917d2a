"""Run a slow or async check apart from its caller, so that the wait for it can end."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from functools import cache
from inspect import isawaitable
from threading import Thread
from typing import Any

from ..model.errors import GuardError


def wait_for(check: Callable[[], Any], timeout: float) -> Any:
    """What `check` returns, awaited if need be. Raises GuardError once `timeout` seconds have passed.

    Each check has a thread of its own, since in a pool the ones that hang would starve the rest.
    """
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            if isawaitable(returned := check()):
                returned = asyncio.run_coroutine_threadsafe(_within(returned, timeout), _loop(os.getpid())).result()
            answer.set_result(returned)
        except BaseException as error:
            answer.set_exception(error)

    Thread(target=copy_context().run, args=(run,), name="interlock-check", daemon=True).start()
    try:
        return answer.result(timeout)
    except TimeoutError:
        raise GuardError(f"it gave no answer in {timeout:g} s") from None


def gathered(answers: list[Any], then: Callable[[list[Any]], Any]) -> Any:
    """`then(answers)`. If they are awaitable, a coroutine that first awaits them all at once."""

    async def awaited() -> Any:
        return then(await asyncio.gather(*answers))

    return awaited() if answers and isawaitable(answers[0]) else then(answers)


async def _within(pending: Awaitable[Any], timeout: float) -> Any:
    return await asyncio.wait_for(pending, timeout)


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One loop serves every async check of a process, so that a check can keep a connection open."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="interlock-loop", daemon=True).start()
    return loop
