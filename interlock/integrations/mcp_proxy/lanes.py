"""Threads for checks that may wait for a slow rule, so that the transports go on reading meanwhile."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from queue import Queue
from threading import Thread
from typing import Any

from .checks import log

_MOST_WAITING = 256  # beyond this the sender waits, so that a flood cannot fill the memory


class Lane:
    """With one thread it keeps the order of its work. With none, the work is done at once by the caller."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._queue: Queue[Callable[[], None]] = Queue(_MOST_WAITING)
        for _ in range(threads):
            Thread(target=self._serve, daemon=True).start()

    @property
    def busy(self) -> bool:
        return bool(self._queue.unfinished_tasks)

    def run(self, work: Callable[..., None], *args: Any) -> None:
        if self._threads:
            self._queue.put(partial(work, *args))
        else:
            work(*args)

    def drain(self) -> None:
        self._queue.join()

    def _serve(self) -> None:
        while True:
            try:
                self._queue.get()()
            except Exception as error:
                log.error("interlock: dropped a message, because the guard failed (%s)", type(error).__name__)
            self._queue.task_done()
