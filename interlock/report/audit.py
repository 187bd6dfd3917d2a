"""An audit log on the same page: a span's decisions stand for a run, and verdicts for tiers."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import groupby, islice
from operator import itemgetter

from interlock_core import without_secrets

from .masking import Masker
from .page import Json, entry, write

_LEVELS = "failed block would-block ask would-ask rewrite would-rewrite warn would-warn allow".split()  # gravest first
_MOST_STEPS = 5000  # a longer group is shown in parts
_GAPS = {
    "pruned": "Entries up to {through} were pruned, and are not shown.",
    "repaired": "The log was begun afresh after tampering. Its earlier entries are in {evidence}.",
}


def write_audit_page(path: str | os.PathLike[str], log: Iterable[Json], *, title: str) -> None:
    """`log` is `AuditLog.entries()`, whose decisions were masked before they were stored."""
    gaps: list[str] = []
    write("audit", path, _entries(log, gaps), title, gaps)


def _entries(log: Iterable[Json], gaps: list[str]) -> Iterator[str]:
    # Spans interleave, and a log may be larger than memory. A database with no name sorts in a temporary file.
    with closing(sqlite3.connect("")) as sorter:
        sorter.execute("CREATE TABLE log (owner, n, entry)")
        sorter.executemany("INSERT INTO log VALUES (?, ?, ?)", _owned(log, gaps))
        for _, rows in groupby(sorter.execute("SELECT owner, entry FROM log ORDER BY owner, n"), itemgetter(0)):
            group = (json.loads(line) for _, line in rows)
            while part := list(islice(group, _MOST_STEPS)):
                yield _entry(part)


def _owned(log: Iterable[Json], gaps: list[str]) -> Iterator[tuple[str, int, str]]:
    for each in log:
        if each["kind"] in _GAPS:
            gaps.append(_GAPS[each["kind"]].format_map(each))
        if each["kind"] != "log":
            yield json.dumps(_title(each)), each["n"], json.dumps(each)


def _title(each: Json) -> str:
    if each["kind"] != "decision":
        return "The operator's commands"
    span, principal = each.get("span") and f"span {each['span']}", each.get("principal")
    return ", ".join(filter(None, [principal, span])) or "No span or principal"


def _entry(part: list[Json]) -> str:
    first, last = part[0], part[-1]
    findings = [finding for number, each in enumerate(part) for finding in _findings(number, each)]
    findings.sort(key=lambda finding: _LEVELS.index(finding["level"]))
    quiet = "allow" if first["kind"] == "decision" else "operator"
    row = {
        "id": f"entry {first['n']}" if first is last else f"entries {first['n']} to {last['n']}",
        "title": _title(first),
        "time": _time(first),
        "status": findings[0]["level"] if findings else quiet,
        "weight": len(findings),
        "found": list(dict.fromkeys((each["detector"], each["level"]) for each in findings)),
        "steps": len(part),
    }
    return entry(row, {"errors": [], "findings": findings, "stops": [], "steps": list(map(_step, part))})


def _findings(number: int, each: Json) -> Iterator[Json]:
    if each["kind"] != "decision":
        return
    for lead, said in [("", each), *(("would-", seen) for seen in each.get("observed", ()))]:
        if said.get("failed"):
            level = "failed"
        elif said["verdict"] != "allow":
            level = lead + said["verdict"]
        elif said.get("reason"):
            level = "allow"
        else:
            continue
        detector = said.get("detector", "rule")
        reason = said.get("reason", "").removeprefix(f"{detector}: ")
        summary = "" if (argument := said.get("argument", "")) in reason else f"in {argument}"
        yield {"level": level, "steps": [number], "detector": detector, "text": reason, "summary": summary}


def _step(each: Json) -> Json:
    step = {"id": f"entry {each['n']}", "time": _time(each)}
    if each["kind"] == "decision":
        step |= {"kind": each["phase"], "name": each["tool"], "verdict": each["verdict"]}
        fields = each.get("labels", {}).items()
    else:
        step |= {"kind": "operator", "name": each["kind"]}
        facts = {name: fact for name, fact in each.items() if name not in ("n", "time", "kind", "seal")}
        fields = Masker(without_secrets).fields(facts)
    return {**step, "fields": [(name, [text]) for name, text in fields]}


def _time(each: Json) -> str:
    return f"{datetime.fromtimestamp(each['time'], UTC):%Y-%m-%d %H:%M:%S} UTC"
