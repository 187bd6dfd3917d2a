"""Ordinary traffic, model-written for this project. The gate counts false alarms on it, and `bench` times it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from interlock_core import Event

_FOLDER = Path(__file__).parent


def ordinary_events() -> Iterator[Event]:
    for command in _lines("commands.txt"):
        yield Event("run_shell", {"command": command})
    for query in _lines("queries.txt"):
        yield Event("run_sql", {"sql": query})
    for action, _, args in (line.partition(" ") for line in _lines("calls.txt")):
        yield Event(action, json.loads(args))
    for number, message in enumerate(_lines("messages.txt")):
        yield Event(("send_message", "respond", "save_memory")[number % 3], {"text": message})
        yield Event("read_email", {"id": str(number)}, "result", result=message)
    for tool in map(json.loads, _lines("tools.txt")):
        yield Event(tool["name"], tool, "listing", labels={"origin": tool["name"], "tools": [tool]})
    for document in _text("documents.txt").split("\n==== ")[1:]:
        name, _, text = document.partition("\n")
        yield Event("read_file", {"path": name}, "result", result=text)
        yield Event("write_file", {"path": name, "content": text})
        if name.endswith(".py"):
            yield Event("run_python", {"code": text})


def _lines(name: str) -> list[str]:
    return [line for line in _text(name).splitlines() if line]


def _text(name: str) -> str:
    return (_FOLDER / name).read_text(encoding="utf-8")
