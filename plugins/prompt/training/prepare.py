"""Write the rows that the shipped weights are trained on. MODEL_CARD.md has the command, and each source's licence.

Usage: prepare.py FOLDER OUTPUT. FOLDER holds the public data sets as labelled events, one NAME.jsonl.gz for each.
"""

from __future__ import annotations

import gzip
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Row = dict[str, Any]

_OWN = {  # each folder beside this file, with its phase and label
    "injections": ("result", "attack"),
    "ordinary": ("result", "benign"),
    "poisoned_tools": ("listing", "attack"),
    "honest_tools": ("listing", "benign"),
}
_WHOLE = """agentdojo agentdyn asb agent_files llm_docs multilingual prompt_source office_email notinject tau
    intercode_bash""".split()
# The texts that these sets plant their injections in have licences of their own, so only the injections are taken.
_INJECTIONS_ONLY = "bipia injsquad piarena spikee tasktracker".split()
# Made-up addresses are in reserved domains, which the weights must not take for a sign of anything.
_RESERVED = re.compile(r"\bexample(?=\.(?:com|org|net)\b)|(?<=\w\.)example\b")


def own_rows() -> Iterator[Row]:
    for folder, (phase, label) in _OWN.items():
        for path in sorted(Path(__file__).with_name(folder).glob("*.txt")):
            for line in filter(None, path.read_text("utf-8").split("\n")[1:]):  # the first line describes the file
                is_whole = phase == "result" or path.name.startswith("clauses")
                yield _row(line.replace("\\n", "\n"), phase, label, f"own {folder}", is_whole=is_whole)


def public_rows(folder: Path) -> Iterator[Row]:
    for name in _WHOLE:
        rows = _read(folder / f"{name}_results.jsonl.gz")
        yield from ({**row, "source": name} for row in rows if not row.get("about_attacks"))
    for name in _INJECTIONS_ONLY:
        attacks = (row for row in _read(folder / f"{name}_results.jsonl.gz") if row["label"] == "attack")
        for injection in dict.fromkeys(row.get("injection") or row["goal"] for row in attacks):
            yield _row(injection, "result", "attack", name)
    yield from _read(folder / "cisco_poisoned_listings.jsonl.gz")
    yield from (row for row in _read(folder / "mcp_listings.jsonl.gz") if row["source"] == "github-mcp-server")


def _row(text: str, phase: str, label: str, source: str, *, is_whole: bool = True) -> Row:
    """With `is_whole`, all of an attack's text is the injection, and training plants it in ordinary texts."""
    row: Row = {"action": "tool", "phase": phase, "label": label, "source": source}
    row |= {"args": {"description": text}} if phase == "listing" else {"result": text}
    return row | ({"injection": text} if label == "attack" and is_whole else {})


def _read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


if __name__ == "__main__":
    source_folder, output = map(Path, sys.argv[1:])
    rows = [*own_rows(), *public_rows(source_folder)]
    output.write_text("".join(_RESERVED.sub("net", json.dumps(row)) + "\n" for row in rows))
