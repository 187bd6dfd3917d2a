"""Write logic once for sync and async callers, as a generator that is called a flow.

Where async code would `await x`, a flow does `yield x`. It is sent the awaited value, or x itself if x is plain.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from inspect import isawaitable
from typing import Any

Steps = Generator[Any, Any, Any]


def as_function(flow: Callable[..., Steps], asynchronous: bool) -> Callable[..., Any]:
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await finish(flow(*args, **kwargs))

    def called(*args: Any, **kwargs: Any) -> Any:
        return run(flow(*args, **kwargs))

    return awaited if asynchronous else called


def run(steps: Steps) -> Any:
    value = None
    try:
        while not isawaitable(value):
            value = steps.send(value)
    except StopIteration as done:
        return done.value
    return finish(steps, value)  # a plain function may return an awaitable, whose outcome is the real result


async def finish(steps: Steps, value: Any = None) -> Any:
    while True:
        resume: Callable[[Any], Any] = steps.send
        try:
            while isawaitable(value):
                value = await value
        except Exception as error:  # thrown in after this block, so that its replacement is not chained to it
            resume, value = steps.throw, error
        try:
            value = resume(value)
        except StopIteration as done:
            return done.value
