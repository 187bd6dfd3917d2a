"""A scan's totals, and its outputs for programs and browsers. None keeps the findings in memory."""

from __future__ import annotations

import json
import shutil
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Protocol

from ..recordings.json_stream import BadLine
from ..scanning.checker import Outcome
from .reading import KEPT_ERRORS, Reading
from .terminal import as_json, complain

STATUSES = "definitive", "suspicious", "incomplete", "violation", "clean"


class Tally:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.events = self.findings = self.stopped_runs = self.incomplete_runs = 0
        self.statuses = dict.fromkeys(STATUSES, 0)
        self.by_detector: Counter[tuple[str, str]] = Counter()  # events, by detector and verdict
        self.by_signal: Counter[tuple[str, str]] = Counter()  # runs, by detector and tier
        self.by_stop: Counter[tuple[str, str]] = Counter()  # runs, by detector and verdict
        self.gaps: list[dict[str, Any]] = []  # why the first incomplete runs are

    def add(self, outcome: Outcome) -> None:
        for cause in outcome.errors:
            self.reading.report(outcome.file, outcome.line, cause)
        for finding, detectors in outcome.findings:
            self.findings += 1
            self.by_detector.update((detector, finding["verdict"]) for detector in detectors)
        if run := outcome.run:
            self.statuses[run["status"]] += 1
            self.stopped_runs += bool(run["stops"])
            self.by_signal.update(sorted({(each["detector_name"], each["tier"]) for each in run["signals"]}))
            self.by_stop.update(sorted({(each["detector"], each["verdict"]) for each in run["stops"]}))
            if cause := "; ".join(run["errors"]):
                self.incomplete_runs += 1
                complain(BadLine(outcome.line, cause).told(outcome.file))
                if self.incomplete_runs <= KEPT_ERRORS:
                    self.gaps.append({"file": outcome.file, "line": outcome.line, "error": cause})

    @property
    def runs(self) -> int:
        return sum(self.statuses.values())

    @property
    def has_gaps(self) -> bool:
        return bool(self.reading.error_count or self.incomplete_runs)

    @property
    def has_found(self) -> bool:
        return any([self.findings, self.stopped_runs, self.statuses["definitive"], self.statuses["suspicious"]])


class Output(Protocol):
    def add(self, outcome: Outcome) -> None: ...

    def finish(self, tally: Tally) -> None: ...


def _spool(stack: ExitStack) -> IO[str]:
    return stack.enter_context(SpooledTemporaryFile(1 << 20, "w+", encoding="ascii"))


def _rows(counts: Counter[tuple[str, str]], *keys: str) -> list[dict[str, object]]:
    return [dict(zip(("detector", *keys), (*pair, count), strict=True)) for pair, count in counts.most_common()]


class JsonOutput:
    def __init__(self, stack: ExitStack) -> None:
        self._runs, self._has_findings = _spool(stack), False
        print('{"findings": [', end="")

    def add(self, outcome: Outcome) -> None:
        for finding, _ in outcome.findings:
            print("," * self._has_findings, as_json(finding, indent=None), sep="\n", end="")
            self._has_findings = True
        if outcome.run:
            self._runs.write(f"{',' * bool(self._runs.tell())}\n{as_json(outcome.run, indent=None)}")

    def finish(self, tally: Tally) -> None:
        print('\n], "runs": [', end="")
        self._runs.seek(0)
        shutil.copyfileobj(self._runs, sys.stdout)
        totals = {
            "runs": tally.runs,
            "by_status": tally.statuses,
            "stopped_runs": tally.stopped_runs,
            "incomplete_runs": tally.incomplete_runs,
            "signals": _rows(tally.by_signal, "tier", "runs"),
            "stops": _rows(tally.by_stop, "verdict", "runs"),
            "findings": tally.findings,
            "errors": tally.reading.error_count,
            "files_passed_over": tally.reading.passed_over,
        }
        rest = {"events": tally.events, "by_detector": _rows(tally.by_detector, "verdict", "events")}
        print("\n],", as_json({**rest, "errors": tally.reading.errors, "totals": totals}).removeprefix("{"))


class SarifOutput:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        from ..traces.sarif import SarifWriter

        self._writer = SarifWriter(stack.enter_context(path.open("w", encoding="ascii")))

    def add(self, outcome: Outcome) -> None:
        for finding, _ in outcome.findings:
            self._writer.add_stop(finding)
        if outcome.run:
            self._writer.add_run(outcome.run)

    def finish(self, tally: Tally) -> None:
        self._writer.finish([*tally.reading.errors, *tally.gaps])


class PageOutput:
    def __init__(self, path: Path, names: list[str], stack: ExitStack) -> None:
        self._path, self._entries = path, _spool(stack)
        self._title = f"Scan of {names[0]}" + f" and {len(names) - 1} more" * (len(names) > 1)

    def add(self, outcome: Outcome) -> None:
        if outcome.entry is not None:
            self._entries.write(f"{json.dumps(outcome.entry)}\n")

    def finish(self, tally: Tally) -> None:
        from ..report import write_page

        errors = [BadLine(each["line"], each["error"]).told(each["file"]) for each in tally.reading.errors]
        if more := tally.reading.error_count - len(errors):
            errors.append(f"and {more} more")
        self._entries.seek(0)
        write_page(self._path, map(json.loads, self._entries), title=self._title, errors=errors)
