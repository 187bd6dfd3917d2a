"""A scan's findings as SARIF 2.1.0, written as they come."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from .. import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {
    "definitive_compromise": "error",
    "suspicious_behavior": "warning",
    "policy_violation": "note",
    "block": "error",
    "ask": "warning",
    "rewrite": "note",
    "warn": "note",
    "monitor": "note",
}


class SarifWriter:
    """Takes rows as `interlock scan --json` prints them."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._rules: dict[str, str] = {}
        file.write(f'{{"$schema": "{_SCHEMA}", "version": "2.1.0", "runs": [{{"results": [')

    def add_run(self, run: Mapping[str, Any]) -> None:
        for signal in run["signals"]:
            said = signal["description"] + (f" Evidence: {seen}" if (seen := signal["evidence_summary"]) else "")
            facts = {"run": run["id"]} | {key: signal[key] for key in ("tier", "vuln_class", "confidence")}
            facts["events"] = signal["evidence_event_ids"]
            self._result("signal", signal["detector_name"], signal["tier"], said, run, facts)
        for stop in run["stops"]:
            self.add_stop({**run, **stop}, run=run["id"], events=[stop["event_id"]])

    def add_stop(self, stop: Mapping[str, Any], **facts: Any) -> None:
        facts |= {key: stop[key] for key in ("verdict", "action", "phase")}
        said = f"{stop['verdict']} {stop['action']}: {stop['reason']}"
        self._result("policy", stop["detector"] or "rule", stop["verdict"], said, stop, facts)

    def finish(self, errors: Sequence[Mapping[str, Any]]) -> None:
        rules = [{"id": id, "shortDescription": _message(about)} for id, about in self._rules.items()]
        notices = [{"level": "error", "message": _message(e["error"]), "locations": [_location(e)]} for e in errors]
        rest = {
            "tool": {"driver": {"name": "Interlock", "version": __version__, "rules": rules}},
            "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notices}],
        }
        self._file.write(f"\n], {json.dumps(rest).removeprefix('{')}]}}\n")

    def _result(self, kind: str, name: str, grade: str, said: str, place: Mapping[str, Any], facts: object) -> None:
        result: dict[str, Any] = {
            "ruleId": f"{kind}/{name}",
            "level": _LEVELS[grade],
            "message": _message(said or name),
        }
        result |= {"locations": [_location(place)], "properties": facts}
        self._file.write(f"{',' * bool(self._rules)}\n{json.dumps(result)}")
        self._rules[f"{kind}/{name}"] = f"The {'trace' if kind == 'signal' else 'live'} detector {name}"


def _message(text: str) -> dict[str, str]:
    """Viewers take brackets for a link, and braces for a placeholder."""
    text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _location(place: Mapping[str, Any]) -> dict[str, Any]:
    path = Path(place["file"])
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = {"region": {"startLine": place["line"]}} if place["line"] else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}
