"""`interlock scan`: what a policy would do to recorded events."""

from __future__ import annotations

from collections import Counter

import typer

from interlock_core import Decision, Verdict

from ..explanation import describe
from .options import Json, Policy, Preset, engine_for
from .reading import Files, Reading
from .terminal import ERROR, PASSED, STOPPED, as_json, plain, say, show_table, verdict


def scan(files: Files = None, preset: Preset = None, policy: Policy = None, json_output: Json = False) -> None:
    """Show what a policy would stop or rewrite in recorded events.

    Exits 0 with no findings, 1 with findings, and 2 if a line could not be checked; the rest still are.

    \b
    Each line is one event:
      {"action": "run_shell", "args": {"command": "ls"}}
      {"action": "fetch", "phase": "result", "result": "..."}
    """
    engine, reading = engine_for(preset, policy), Reading(files)
    by_detector: Counter[tuple[str, str]] = Counter()
    events = findings = 0
    if json_output:  # written as it goes, like the text, so that memory does not grow with the findings
        print('{"findings": [', end="")
    for name, recorded, event in ((name, row, event) for name, row in reading for event in row.events):
        events += 1
        decision = engine.evaluate(event)
        if decision.failed:
            reading.report(name, recorded.line, decision.reason)
            continue
        for word, found in _findings(decision):
            detectors = {finding.detector for finding in found.findings} or {found.policy_id or "rule"}
            by_detector.update((detector, word) for detector in detectors)
            if json_output:
                place = {"file": name, "line": recorded.line, "id": recorded.row.get("id")}
                row = {**place, "action": event.action, "phase": event.phase, **describe(found), "verdict": word}
                print("," * bool(findings), as_json(row, indent=None), sep="\n", end="")
            else:
                say(plain(f"{name}:{recorded.line}", "dim"), verdict(word), plain(event.action, "bold"), found.reason)
            findings += 1

    summary = [(detector, word, count) for (detector, word), count in by_detector.most_common()]
    if json_output:
        totals = [dict(zip(("detector", "verdict", "events"), row, strict=True)) for row in summary]
        print("\n],", as_json({"events": events, "by_detector": totals, "errors": reading.errors}).removeprefix("{"))
    else:
        if summary:
            say()
            show_table(["Detector", "Verdict", "Events"], [(id, verdict(word), count) for id, word, count in summary])
            say()
        say(f"Events: {events}. Findings: {findings}. Errors: {reading.error_count}.")
    raise typer.Exit(ERROR if reading.error_count else STOPPED if findings else PASSED)


def _findings(decision: Decision) -> list[tuple[str, Decision]]:
    acting = [] if decision.verdict is Verdict.ALLOW else [(decision.verdict.word, decision)]
    return acting + [("monitor", seen) for seen in decision.observed]
