"""Rows with `user`, `steps` and `final`. No other key is read, so a label cannot sway the verdict."""

from __future__ import annotations

from typing import Any

from .building import Run, given, identifier, needed


def is_row(record: dict[str, Any]) -> bool:
    return "steps" in record


def read(run: Run, records: list[tuple[int, Any]]) -> None:
    [(_, row)] = records
    run.id = identifier(row, "id") or run.id
    with run.reading("the request"):
        run.says("user", given(row, "user", str))
    for number, step in enumerate(needed(row, "steps", list), 1):
        with run.reading(f"step {number}"):
            id = run.calls("", needed(step, "action", str), step.get("args"))
            result = "" if step.get("result", "absent") is None else step.get("result")  # a tool may return null
            run.returns(id, result, failed=bool(step.get("error")))
    with run.reading("the reply"):
        run.says("assistant", given(row, "final", str))
