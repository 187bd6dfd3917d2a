"""Worker processes, each with a queue of its own, since a conversation's state lives in the one that began it."""

from __future__ import annotations

import multiprocessing
import os
import signal
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from threading import Thread
from typing import Any

from .checker import Checker, Outcome, Settings

# (position in the scan, file, line, event or run). The position is None if it is checked only to update state.
Job = tuple[int | None, str, int | None, Any]
Done = list[tuple[int, Outcome]]

_checker: Checker


class Worker:
    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")  # a fork could copy a lock that the progress bar holds
        self._process = ProcessPoolExecutor(1, context, _begin, (settings,))
        self.jobs: list[Job] = []  # not sent yet
        self.load = 0

    def send(self) -> Future[Done]:
        """If the worker has died, the future raises BrokenExecutor."""
        jobs, self.jobs = self.jobs, []
        try:
            return self._process.submit(_work, jobs)
        except (BrokenExecutor, OSError):
            failed: Future[Done] = Future()
            failed.set_exception(BrokenExecutor())
            return failed

    def close(self) -> None:
        self._process.shutdown(cancel_futures=True)


def _begin(settings: Settings) -> None:
    global _checker
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    Thread(target=_end_with_parent, daemon=True).start()
    _checker = Checker(settings)
    _checker.store.is_one_of_many = True


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(jobs: list[Job]) -> Done:
    outcomes = ((place, _checker.check(file, line, item)) for place, file, line, item in jobs)
    return [(place, outcome) for place, outcome in outcomes if outcome and place is not None]
