"""Output. Text that came from events is shown as text: never as markup, and never as control characters."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from interlock_core import PolicyError
from interlock_core.model.errors import StoreError

PASSED, STOPPED, ERROR = 0, 1, 2
STYLES = {
    "allow": "green",
    "label": "dim",
    "block": "bold red",
    "ask": "bold yellow",
    "rewrite": "cyan",
    "warn": "yellow",
    "monitor": "magenta",
}


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 160
    return console


out, err = _console(stderr=False), _console(stderr=True)


class CommandError(Exception):
    """The command was given something that it cannot use."""


def plain(text: object, style: str = "") -> Text:
    return Text("".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text)), style)


def verdict(word: str) -> Text:
    return Text(word, STYLES[word])


def say(*parts: Text | str) -> None:
    out.print(*(plain(part) if isinstance(part, str) else part for part in parts), soft_wrap=True)


def complain(message: str) -> None:
    err.print(Text("error:", "bold red"), plain(message), soft_wrap=True)


def show_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for number, heading in enumerate(headings):
        table.add_column(heading, overflow="fold", no_wrap=number == 0)
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    out.print(table)


def as_json(data: object, indent: int | None = 2) -> str:
    return json.dumps(data, indent=indent, default=str)


def run_app(app: Callable[..., object], name: str) -> None:
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name=name)
    except (CommandError, PolicyError, StoreError) as error:
        for line in str(error).splitlines():
            complain(line)
        sys.exit(ERROR)
    except Exception as error:  # Python's own exit status, 1, would read as "stopped"
        complain(f"the guard failed: {type(error).__name__}: {error}")
        sys.exit(ERROR)
