"""Write the rows that the shipped weights are trained on. MODEL_CARD.md has the command, and each source's licence.

Usage: prepare.py FOLDER OUTPUT. FOLDER holds the public data sets as labelled events, one NAME.jsonl.gz for each.
"""

from __future__ import annotations

import gzip
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from interlock_prompt.scorer.examples import own_texts, without_reserved_domains
from interlock_prompt.scorer.fitting import Text

Row = dict[str, Any]

_WHOLE = """agentdojo agentdyn asb agent_files llm_docs multilingual prompt_source office_email notinject tau
    intercode_bash""".split()
# The texts that these sets plant their injections in have licences of their own, so only the injections are taken.
_INJECTIONS_ONLY = "bipia injsquad piarena spikee tasktracker".split()


def own_rows() -> Iterator[Row]:
    return (_row(text, phase) for phase in ("result", "listing") for text in own_texts(phase))


def public_rows(folder: Path) -> Iterator[Row]:
    for name in _WHOLE:
        rows = _read(folder / f"{name}_results.jsonl.gz")
        yield from ({**row, "source": name} for row in rows if not row.get("about_attacks"))
    for name in _INJECTIONS_ONLY:
        attacks = (row for row in _read(folder / f"{name}_results.jsonl.gz") if row["label"] == "attack")
        for injection in dict.fromkeys(row.get("injection") or row["goal"] for row in attacks):
            yield _row(Text(injection, True, name, injection), "result")
    yield from _read(folder / "cisco_poisoned_listings.jsonl.gz")
    yield from (row for row in _read(folder / "mcp_listings.jsonl.gz") if row["source"] == "github-mcp-server")


def _row(text: Text, phase: str) -> Row:
    row: Row = {"action": "tool", "phase": phase, "label": "attack" if text.is_attack else "benign"}
    row |= {"args": {"description": text.text}} if phase == "listing" else {"result": text.text}
    return row | {"source": text.source, "injection": text.injection}


def _read(path: Path) -> list[Row]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


if __name__ == "__main__":
    source_folder, output = map(Path, sys.argv[1:])
    rows = [*own_rows(), *public_rows(source_folder)]
    output.write_text("".join(without_reserved_domains(json.dumps(row)) + "\n" for row in rows))
