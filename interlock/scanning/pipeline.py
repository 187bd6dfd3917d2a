"""Share events and runs among processes, with the verdicts and the order that one process would give."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

from ..recordings.events import event_fault, phases_in
from ..recordings.json_stream import BadLine, Record
from .checker import Checker, Outcome, Settings

if TYPE_CHECKING:
    from concurrent.futures import Future

    from ..traces.importers import RawRun
    from .workers import Done, Job, Worker

ALONE_BYTES = 2_000_000  # checking this much takes about as long as starting workers
BATCH_BYTES = 128_000  # for each worker
BATCHES_AHEAD = 16
_JUDGED_BYTES = 1_000_000  # what a run weighs when it waits for a model


class WorkerDiedError(Exception):
    """Its conversations' state is lost, so the scan cannot go on."""

    def __init__(self, file: str, line: int | None) -> None:
        self.outcome = Outcome(file, line, ["a worker process died, so nothing from here on was checked"])


@dataclass(slots=True)
class _Batch:
    start: tuple[str, int | None] | None = None
    size: int = 0
    count: int = 0
    done: Done = field(default_factory=list)  # in this process
    futures: list[Future[Done]] = field(default_factory=list)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Pipeline:
    """Gives each outcome to `show`. It begins alone, and starts workers once the input has proved to be large."""

    def __init__(self, settings: Settings, jobs: int, show: Callable[[Outcome], None]) -> None:
        self.events = 0
        self._settings, self._jobs, self._show = settings, jobs, show
        self._checker = Checker(settings)
        self._shares_events = jobs > 1 and self._checker.ordered_phases.isdisjoint({"call", "result"})
        self._workers: list[Worker] = []
        self._history: list[tuple[int | None, Job]] = []  # what workers must know of the events before they started
        self._place = self._bytes = 0
        self._batch, self._sent = _Batch(), deque[_Batch]()

    def feed(self, file: str, records: Iterable[Record | BadLine]) -> None:
        splitter = None
        for record in records:
            if isinstance(record, Record) and event_fault(record.value) is None:
                self._add_event(file, record)
                continue
            if splitter is None:
                from ..traces.importers import Splitter  # a scan of events starts sooner without the trace models

                splitter = Splitter()
            for item in splitter.add(record):
                self.add(file, item)
        for item in splitter.finish() if splitter else ():
            self.add(file, item)

    def add(self, file: str, item: RawRun | BadLine) -> None:
        size = len(item.cause) if isinstance(item, BadLine) else item.size + _JUDGED_BYTES * bool(self._settings.judge)
        if self._workers and not isinstance(item, BadLine):
            self._assign(min(self._workers, key=attrgetter("load")), (self._place, file, item.line, item), size)
        else:
            self._keep(self._checker.check(file, item.line, item))
        self._advance(file, item.line, size, is_shared=not isinstance(item, BadLine))

    def _add_event(self, file: str, record: Record) -> None:
        row, line, size = record.value, record.line, len(record.text)
        self.events += len(phases := phases_in(row))
        span = None if row.get("span") is None else hash((file, str(row["span"])))
        is_ordered = not self._checker.ordered_phases.isdisjoint(phases)
        if self._workers and self._shares_events:
            workers = self._workers
            owner = min(workers, key=attrgetter("load")) if span is None else workers[span % len(workers)]
            for worker in workers if is_ordered else [owner]:
                self._assign(worker, (self._place if worker is owner else None, file, line, record.text), size)
        else:
            self._keep(self._checker.check(file, line, row))
            self._shares_events &= not self._checker.store.was_surprised
            if self._shares_events and (is_ordered or span is not None):
                self._history.append((None if is_ordered else span, (None, file, line, record.text)))
        self._advance(file, line, size, is_shared=self._shares_events)

    @staticmethod
    def _assign(worker: Worker, job: Job, size: int) -> None:
        worker.jobs.append(job)
        worker.load += size

    def _keep(self, outcome: Outcome | None) -> None:
        if outcome and self._workers:
            self._batch.done.append((self._place, outcome))
        elif outcome:
            self._show(outcome)

    def _advance(self, file: str, line: int | None, size: int, *, is_shared: bool) -> None:
        self._place += 1
        if self._workers:
            self._batch.start = self._batch.start or (file, line)
            self._batch.size += size
            self._batch.count += 1
            if self._batch.size > BATCH_BYTES * self._jobs:
                self._send()
                self._collect(self._is_far_ahead)
        elif is_shared and self._jobs > 1:
            self._bytes += size
            if self._bytes > ALONE_BYTES:
                self._start()

    def _start(self) -> None:
        from .workers import Worker

        self._workers = workers = [Worker(self._settings) for _ in range(self._jobs)]
        for span, job in self._history if self._shares_events else ():
            for worker in workers if span is None else [workers[span % len(workers)]]:
                worker.jobs.append(job)
        self._history = []

    def _send(self) -> None:
        if self._batch.start:
            self._batch.futures = [worker.send() for worker in self._workers if worker.jobs]
            self._sent.append(self._batch)
            self._batch = _Batch()

    def _is_far_ahead(self) -> bool:
        """This bounds memory. A batch may be one large run, and each worker needs two to stay busy."""
        is_large = sum(batch.size for batch in self._sent) > BATCHES_AHEAD * BATCH_BYTES * self._jobs
        return is_large and sum(batch.count for batch in self._sent) > 2 * self._jobs

    def _collect(self, must_wait: Callable[[], bool]) -> None:
        while self._sent and (must_wait() or all(future.done() for future in self._sent[0].futures)):
            batch = self._sent.popleft()
            if batch.start and any(future.exception() for future in batch.futures):
                raise WorkerDiedError(*batch.start)
            done = [*batch.done, *(each for future in batch.futures for each in future.result())]
            for _, outcome in sorted(done, key=itemgetter(0)):
                self._show(outcome)

    def drain(self) -> None:
        """Wait until all that was given has been shown."""
        self._send()
        self._collect(lambda: True)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
