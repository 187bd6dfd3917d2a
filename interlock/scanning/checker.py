"""Check one event or one run, in whichever process, and give back plain data that is safe to show."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from interlock_core import Decision, Event, Verdict
from interlock_core.plugins.registry import using
from interlock_core.plugins.sharing import without_secrets
from interlock_core.state.store import MemoryStore

from ..policy.engine import PolicyEngine
from ..policy.explanation import describe
from ..recordings.events import recorded
from ..recordings.json_stream import BadLine
from .shared_state import WatchedStore, ordered_phases
from .span_cache import SpanSpillCache

if TYPE_CHECKING:  # a scan of events starts sooner without the trace models
    from ..traces import AgentTrace, JudgeConfig
    from ..traces.importers import RawRun

Row = dict[str, Any]

_OWN_WORDS = frozenset("file line status signals stops tier vuln_class trust_boundary verdict phase".split())


@dataclass(frozen=True)
class Settings:
    """All that a worker needs, to check as the first process would."""

    engine: Callable[[], PolicyEngine]
    judge: JudgeConfig | None = None
    page: bool = False


@dataclass(slots=True)
class Outcome:
    file: str
    line: int | None
    errors: list[str] = field(default_factory=list)
    findings: list[tuple[Row, Sequence[str]]] = field(default_factory=list)  # an event's, each with its detectors
    run: Row | None = None
    entry: str | None = None  # for the HTML page


class Checker:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._shelf = settings, SpanSpillCache()
        self._engine = settings.engine()
        self._engine.setup.store = self.store = WatchedStore()
        self.ordered_phases = ordered_phases(self._engine)

    def check(self, file: str, line: int | None, item: Row | str | RawRun | BadLine) -> Outcome | None:
        """An event is a row, or its JSON. One with nothing to report has no outcome."""
        with using(self._engine.setup.registry):
            return self._check(file, line, item)

    def _check(self, file: str, line: int | None, item: Row | str | RawRun | BadLine) -> Outcome | None:
        try:
            if isinstance(item, dict | str):
                return self._event(file, line or 0, json.loads(item) if isinstance(item, str) else item)
            if isinstance(item, BadLine):
                return Outcome(file, line, [without_secrets(item.cause)])
            return self._run(file, item)
        except Exception as error:  # its text may quote a secret
            return Outcome(file, line, [f"not checked, because the guard failed: {type(error).__name__}"])

    def _event(self, file: str, line: int, row: Row) -> Outcome | None:
        found: list[tuple[Event, str, Decision]] = []
        errors, events = [], recorded(row, file, line, self._shelf.resume).events
        self.store.is_expected = not self.ordered_phases.isdisjoint([event.phase for event in events])
        for event in events:
            decision = self._engine.evaluate(event)
            if decision.failed:
                errors.append(decision.reason)
                continue
            if decision.verdict is not Verdict.ALLOW:
                found.append((event, decision.verdict.word, decision))
            found += [(event, "monitor", seen) for seen in decision.observed]
        if not found and not errors:
            return None
        outcome = Outcome(file, line, errors and without_secrets(errors))
        for event, word, decision in found:
            said = {"id": row.get("id"), "action": event.action, "phase": event.phase, **describe(decision)}
            detectors = sorted({finding.detector for finding in decision.findings}) or [decision.policy_id or "rule"]
            finding = {"file": file, "line": line, **without_secrets(said), "verdict": word}
            outcome.findings.append((finding, detectors))
        if found and self._settings.page:
            from .event_traces import event_entry

            outcome.entry = event_entry(file, line, row, events, found)
        return outcome

    @cached_property
    def _run_engine(self) -> PolicyEngine:
        return self._settings.engine()

    def _run(self, file: str, raw: RawRun) -> Outcome:
        from ..traces import analyze
        from ..traces.importers import UnreadableError

        try:
            trace = raw.trace(file)
        except UnreadableError as error:
            return Outcome(file, raw.line, [without_secrets(str(error))])
        self._run_engine.setup.store = MemoryStore()  # no run's verdict depends on which came before it
        analysis = analyze(trace, engine=self._run_engine, judge=self._settings.judge)
        analysis.source, analysis.line = file, raw.line
        signals = [signal.model_dump(exclude={"id"}) for signal in analysis.signals]
        stops = [stop.model_dump() for stop in analysis.stops]
        run: Row = {"id": trace.id, "file": file, "line": raw.line, "status": analysis.status}
        run |= {"signals": signals, "stops": stops, "errors": analysis.errors}
        _mask(trace, [run, *signals, *stops])
        outcome = Outcome(file, raw.line, run=run)
        if self._settings.page:
            from ..report import run_entry

            outcome.entry = run_entry(analysis)
        return outcome


def _mask(trace: AgentTrace, rows: list[Row]) -> None:
    """Mask the rows in place. Fields that Interlock wrote, such as the tier, are kept even if a canary matches."""
    quoted = trace.conceal([{key: value for key, value in row.items() if key not in _OWN_WORDS} for row in rows])
    for row, masked in zip(rows, quoted, strict=True):
        row |= masked
