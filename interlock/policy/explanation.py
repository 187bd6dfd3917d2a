"""A decision as data, and the narrowest exceptions that would let its event pass."""

from __future__ import annotations

import glob
import json
import os
from dataclasses import asdict, replace
from typing import Any

from interlock_core import Decision, Event, Exemption, Finding, Role, Rule, Span, Verdict
from interlock_core.rules.exemptions import absolute_path, digest_of, project_of

from .engine import PolicyEngine

_MOST_EXCEPTIONS = 20
_LONGEST_VALUE = 200


def describe(decision: Decision) -> dict[str, Any]:
    return {
        "verdict": decision.verdict.word,
        "detector": decision.policy_id,
        "reason": decision.reason,
        "matches": [_match(finding) for finding in decision.findings if finding.value],
    }


def _match(finding: Finding) -> dict[str, Any]:
    value, start, end = finding.place
    match = {"detector": finding.detector, "argument": value.argument, "start": start, "end": end}
    return match if finding.score is None else {**match, "score": round(float(finding.score), 4)}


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
    # Each agent has its own name for the shell, so a finding in a command is placed by its argument instead.
    source = finding.place[0] if finding.value else None
    is_command = source is not None and source.role is Role.COMMAND and bool(source.keys)
    place = (
        Exemption(argument=glob.escape(source.keys[0]))
        if source and is_command
        else Exemption(glob.escape(event.action))
    )
    if finding.host:
        return replace(place, host=glob.escape(finding.host))
    if (path := absolute_path(event, finding)) is not None:
        return replace(place, path=glob.escape(_portable(path, project_of(event))))
    if (text := finding.text) is None:
        return place
    is_plain = finding.value is None or finding.value.role in (Role.PROGRAM, Role.SQL, Role.RECIPIENT)
    if is_plain and len(text) <= _LONGEST_VALUE and finding.verdict is not Verdict.MODIFY:
        return replace(place, value=glob.escape(text))
    return replace(place, digest=digest_of(finding))  # the text may be a secret, and a policy gets committed


def _portable(path: str, project: str) -> str:
    """The path as it would stand on a colleague's machine too."""
    home = os.path.expanduser("~").replace("\\", "/")
    if project not in (home, "/") and path.startswith(f"{project}/"):
        return path.removeprefix(f"{project}/")
    return f"~{path.removeprefix(home)}" if f"{path}/".startswith(f"{home}/") else path


def _as_toml(detector: str, exemption: Exemption) -> str:
    fields = {"detector": detector, **asdict(exemption)}
    lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}" for key, text in fields.items() if text)
    return "\n".join(["[[exceptions]]", *lines])
