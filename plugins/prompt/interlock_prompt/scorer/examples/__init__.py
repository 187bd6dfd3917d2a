"""Our own labelled texts, which are model-written. Each file has a line that describes it, and then one text a line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ..fitting import Text

_FOLDERS = {  # each with whether it holds attacks
    "result": {"injections": True, "ordinary": False},
    "listing": {"poisoned_tools": True, "honest_tools": False},
}
_RESERVED = re.compile(r"\bexample(?=\.(?:com|org|net)\b)|(?<=\w\.)example\b")


def own_texts(phase: str) -> Iterator[Text]:
    for folder, is_attack in _FOLDERS[phase].items():
        for path in sorted(Path(__file__).with_name(folder).glob("*.txt")):
            # Other poisoned tools begin with an honest description, so the place of their injection is not known.
            is_injection = is_attack and (phase == "result" or path.name.startswith("clauses"))
            for line in filter(None, path.read_text("utf-8").split("\n")[1:]):
                text = without_reserved_domains(line).replace("\\n", "\n")
                yield Text(text, is_attack, f"own {folder}", text * is_injection)


def without_reserved_domains(text: str) -> str:
    """Made-up addresses are in domains such as example.com, which the weights must not take for a sign of anything."""
    return _RESERVED.sub("net", text)
