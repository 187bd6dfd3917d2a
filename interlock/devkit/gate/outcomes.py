"""What a check found, and the report made from that."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple


class Outcome(NamedTuple):
    check: str
    detector: str  # empty for the pack as a whole
    passed: bool
    detail: str
    remedy: str = ""
    note: str = ""  # something to mend that does not fail the gate


def passed(detail: str = "ok") -> Outcome:
    return Outcome("", "", True, detail)


def noted(note: str) -> Outcome:
    return Outcome("", "", True, "see note", note=note)


def failed(detail: str, remedy: str) -> Outcome:
    return Outcome("", "", False, detail, remedy)


def grid(outcomes: Sequence[Outcome]) -> tuple[list[str], list[list[str]]]:
    """Headings, and a row for each detector."""
    cells = {
        (each.detector, each.check): each.detail if each.passed else "FAILED" for each in outcomes if each.detector
    }
    detectors, checks = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    rows = [[detector, *(cells.get((detector, check), "") for check in checks)] for detector in detectors]
    return ["Detector", *map(str.capitalize, checks)], rows


def markdown(pack: str, outcomes: Sequence[Outcome]) -> str:
    failures = [each for each in outcomes if not each.passed]
    lines = [f"## Interlock gate: {_text(pack)} {'failed' if failures else 'passed'}", ""]
    for each in failures:
        lines += [
            f"- **{_text(each.detector or pack)}, {each.check}:** {_text(each.detail)}",
            f"  - {_text(each.remedy)}",
        ]
    notes = [each for each in outcomes if each.note]
    lines += [f"- Note on {_text(each.detector)}, {each.check}: {_text(each.note)}" for each in notes]
    headings, rows = grid(outcomes)
    if rows:
        table = [f"| {' | '.join(map(_text, row))} |" for row in (headings, ["---"] * len(headings), *rows)]
        lines += [""] * bool(failures or notes) + table
    return "\n".join(lines) + "\n\n"


def _text(text: str) -> str:
    """A pack's words stay words in a pull request: no markup, mention or control character."""
    printable = "".join(char if char.isprintable() else " " for char in text)
    return re.sub(r"[\\`*\[\]<>|&@#~]|(?<!\w)_|:(?=//)", lambda mark: f"&#{ord(mark[0])};", printable)
