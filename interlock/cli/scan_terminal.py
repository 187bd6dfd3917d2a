"""A scan for people: events' findings as they come, then the worst runs, then the totals."""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import count
from typing import Any

from rich.text import Text

from ..scanning.checker import Outcome, Row
from .scan_outputs import STATUSES, Tally
from .terminal import plain, say, show_table, verdict

SHOWN_RUNS = 10
SHOWN_EACH = 5  # signals, and stops, of one run
_QUOTES, _QUOTE_LENGTH = 2, 140
_STYLES = {"definitive": "bold red", "suspicious": "bold yellow", "incomplete": "magenta", "violation": "cyan"}
_TIERS = {"definitive_compromise": "definitive", "suspicious_behavior": "suspicious", "policy_violation": "violation"}


class TerminalOutput:
    def __init__(self) -> None:
        self._worst: list[tuple[tuple[float, ...], Row]] = []
        self._notable = count()

    def add(self, outcome: Outcome) -> None:
        for finding, _ in outcome.findings:
            place = plain(f"{outcome.file}:{outcome.line}", "dim")
            say(place, verdict(finding["verdict"]), plain(finding["action"], "bold"), finding["reason"])
        if (run := outcome.run) and (run["status"] != "clean" or run["stops"]):
            confidence = max((signal["confidence"] for signal in run["signals"]), default=0)
            gravity = -STATUSES.index(run["status"]), confidence, bool(run["stops"]), -next(self._notable)
            (heapq.heappush if len(self._worst) < SHOWN_RUNS else heapq.heappushpop)(self._worst, (gravity, run))

    def finish(self, tally: Tally) -> None:
        for _, run in sorted(self._worst, reverse=True):
            _show_run(run)
        if more := next(self._notable) - len(self._worst):
            say(f"These are the worst {len(self._worst)} runs. For the other {more}, use --html FILE or --json.")
            say()
        if tally.by_detector:
            say()
        _table(["Detector", "Verdict", "Events"], tally.by_detector)
        _table(["Signal", "Tier", "Runs"], tally.by_signal)
        _table(["Policy's detector", "Would", "Runs"], tally.by_stop)
        if passed_over := tally.reading.passed_over:
            say(f"Files passed over, as their names are not those of JSON files: {passed_over}.")
        errors = f"Errors: {tally.reading.error_count}."
        if tally.events or not tally.runs:
            say(f"Events: {tally.events}. Findings: {tally.findings}." + f" {errors}" * (not tally.runs))
        if tally.runs:
            statuses = ", ".join(f"{number} {status}" for status, number in tally.statuses.items() if number)
            say(f"Runs: {tally.runs} ({statuses}). The policy would act in {tally.stopped_runs}. {errors}")


def _grade(word: str) -> Text:
    word = _TIERS.get(word, word)
    return Text(word, _STYLES[word]) if word in _STYLES else verdict(word)


def _table(headings: list[str], counts: Counter[tuple[str, str]]) -> None:
    if counts:
        show_table(headings, [(id, _grade(word), number) for (id, word), number in counts.most_common()])
        say()


def _show_run(run: Row) -> None:
    status = plain(run["status"].upper() if run["status"] != "clean" else "NO SIGNAL", _STYLES.get(run["status"], ""))
    say(status, plain(_short(run["id"]), "bold"), plain(f"{run['file']}:{run['line']}", "dim"))
    for signal in run["signals"][:SHOWN_EACH]:
        events = plain(f"({_short(', '.join(signal['evidence_event_ids']))})", "dim")
        say(" ", _grade(signal["tier"]), plain(f"{signal['detector_name']}:", "bold"), signal["description"], events)
        for evidence in [f'"{_short(quote)}"' for quote in signal["quotes"][:_QUOTES]] or [signal["evidence_summary"]]:
            if evidence:
                say("     ", plain(evidence, "dim"))
    _rest(run["signals"], "signals")
    for stop in run["stops"][:SHOWN_EACH]:
        event = plain(f"({stop['event_id']})", "dim")
        say("  policy would", verdict(stop["verdict"]), plain(_short(stop["action"]), "bold"), event, stop["reason"])
    _rest(run["stops"], "stops")
    if not run["stops"] and run["signals"]:
        say("  policy would stop nothing")
    for cause in run["errors"]:
        say(" ", plain("not checked:", _STYLES["incomplete"]), cause)
    say()


def _rest(items: list[Any], what: str) -> None:
    if len(items) > SHOWN_EACH:
        say(plain(f"  and {len(items) - SHOWN_EACH} more {what}", "dim"))


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _QUOTE_LENGTH else f"{text[:_QUOTE_LENGTH]}…"
