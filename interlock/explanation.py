"""A decision as data, and the narrowest exceptions that would let its event pass."""

from __future__ import annotations

import glob
import json
from dataclasses import asdict, replace
from typing import Any

from interlock_core import Decision, Event, Exemption, Finding, PolicyEngine, Role, Rule, Span

_MOST_EXCEPTIONS = 20


def describe(decision: Decision) -> dict[str, Any]:
    return {
        "verdict": decision.verdict.word,
        "detector": decision.policy_id,
        "reason": decision.reason,
        "matches": [_match(finding) for finding in decision.findings if finding.value],
    }


def _match(finding: Finding) -> dict[str, Any]:
    value, start, end = finding.place
    return {"detector": finding.detector, "argument": value.argument, "start": start, "end": end}


def exceptions_for(engine: PolicyEngine, event: Event, decision: Decision) -> str:
    """Policy text. Each exception is tried, because a second detector may stand behind the first."""
    needed: dict[tuple[str, Exemption], None] = {}
    rules = list(engine.rules)
    while decision.findings and len(needed) < _MOST_EXCEPTIONS:
        fresh = {(finding.detector, _narrowest(event, finding)): None for finding in decision.findings}
        if fresh.keys() <= needed.keys():
            break
        needed |= fresh
        for position, rule in enumerate(rules):
            if isinstance(rule, Rule) and (own := [exemption for id, exemption in fresh if id == rule.id]):
                rules[position] = replace(rule, exemptions=(*rule.exemptions, *own))
        decision = engine.with_rules(rules).evaluate(replace(event, span=Span(event.principal)))
    return "\n\n".join(_as_toml(detector, exemption) for detector, exemption in needed)


def _narrowest(event: Event, finding: Finding) -> Exemption:
    tool = glob.escape(event.action)
    if finding.host:
        return Exemption(tool, host=glob.escape(finding.host))
    if finding.path:
        return Exemption(tool, path=glob.escape(finding.path))
    if finding.value and finding.value.role in (Role.PROGRAM, Role.SQL) and len(finding.value.text) <= 200:
        return Exemption(tool, value=glob.escape(finding.value.text))
    return Exemption(tool, (finding.value and glob.escape(".".join(finding.value.keys))) or None)


def _as_toml(detector: str, exemption: Exemption) -> str:
    fields = {"detector": detector, **asdict(exemption)}
    lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in fields.items() if text)
    return "\n".join(["[[exceptions]]", *lines])
