"""`interlock eval`: a policy's catches and false alarms on labelled events."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

import typer

from interlock_core import Decision, Rule, Verdict
from interlock_core.rules.rule import AnyRule

from .options import Json, Policy, Preset, engine_for
from .reading import Files, Reading
from .terminal import ERROR, PASSED, as_json, say, show_table

_COLUMNS = {
    ("attack", "stop"): "catches",
    ("benign", "stop"): "false_alarms",
    ("attack", "rewrite"): "attacks_rewritten",
    ("benign", "rewrite"): "benign_rewritten",
    ("attack", "warn"): "attacks_warned",
    ("benign", "warn"): "benign_warned",
}
_ACTS = "stop", "rewrite", "warn"  # gravest first
_LISTED = 50


def evaluate(files: Files = None, preset: Preset = None, policy: Policy = None, json_output: Json = False) -> None:
    """Count catches and false alarms by detector, on events whose "label" is "attack" or "benign".

    Every detector is credited with what it would stop, even where another stops it first.
    Exits 0, or 2 if a line could not be checked.
    """
    engine, reading = engine_for(preset, policy), Reading(files)
    only_watching = {rule.id for rule in engine.rules if isinstance(rule, Rule) and rule.monitor}
    engine = engine.with_rules(map(_watching, engine.rules))
    rows: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    by_detector: defaultdict[str, Counter[str]] = defaultdict(Counter)
    wrong: dict[str, list[str]] = {"attack": [], "benign": []}
    for name, recorded, label in reading.labelled():
        decisions = [engine.evaluate(event) for event in recorded.events]
        if failed := next((decision for decision in decisions if decision.failed), None):
            reading.report(name, recorded.line, failed.reason)
            continue
        acts = {(str(each.policy_id), _act(each)) for d in decisions for each in (d, *d.observed) if each.policy_id}
        rows[label] += 1
        for id, act in acts:
            by_detector[id][_COLUMNS[label, act]] += 1
        enforced = [act for id, act in acts if id not in only_watching]
        if enforced:
            totals[_COLUMNS[label, min(enforced, key=_ACTS.index)]] += 1
        if (not enforced if label == "attack" else {"stop", "warn"} & {*enforced}) and len(wrong[label]) < _LISTED:
            wrong[label].append(f"{name}:{recorded.line}")

    ranked = sorted(by_detector.items(), key=lambda pair: (-pair[1]["false_alarms"], -pair[1].total()))
    table = [{"detector": id, **{column: counts[column] for column in _COLUMNS.values()}} for id, counts in ranked]
    if json_output:
        summary = {"attacks": rows["attack"], "benign": rows["benign"], **{c: totals[c] for c in _COLUMNS.values()}}
        places = {"first_misses": wrong["attack"], "first_false_alarms": wrong["benign"]}
        print(as_json({**summary, "by_detector": table, **places, "errors": reading.errors}))
    else:
        headings = [column.replace("_", " ").capitalize() for column in ("detector", *_COLUMNS.values())]
        show_table(headings, [row.values() for row in table])
        for label, title, listed in ("attack", "Attacks", "Missed"), ("benign", "Benign events", "False alarms"):
            if count := rows[label]:
                stopped, rewritten, warned = (totals[_COLUMNS[label, act]] for act in _ACTS)
                say()
                milder = f"Rewritten: {rewritten}. Warned: {warned}."
                say(f"{title}: {count}. Stopped: {stopped} ({stopped / count:.1%}). {milder}")
            if wrong[label]:
                say(f"{listed}: {', '.join(wrong[label][:5])}{', …' * (len(wrong[label]) > 5)}")
    raise typer.Exit(ERROR if reading.error_count else PASSED)


def _act(decision: Decision) -> str:
    return "stop" if decision.stops else "warn" if decision.verdict is Verdict.WARN else "rewrite"


def _watching(rule: AnyRule) -> AnyRule:
    """The rule in monitor mode. It takes another's place only if it does so in the policy."""
    if not isinstance(rule, Rule):
        return rule
    return replace(rule, monitor=True, replaces=() if rule.monitor else rule.replaces)
