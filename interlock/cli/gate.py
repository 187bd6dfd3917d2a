"""`interlock gate`: the check that a contributed pack must pass."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from interlock_core import Event

from ..devkit.gate import run_gate
from ..devkit.gate.outcomes import grid, markdown
from ..devkit.pack_source import PackSource
from .options import Json
from .reading import Reading
from .terminal import PASSED, STOPPED, CommandError, as_json, err, plain, say, show_table


def gate(
    pack: Annotated[str, typer.Argument(metavar="PATH_OR_PACK", help="A pack's folder, or an installed pack's name.")],
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE", help="More ordinary events. Rows labelled attack are left out."),
    ] = None,
    summary: Annotated[
        Path | None,
        typer.Option("--markdown", metavar="FILE", help="Add a Markdown summary to FILE; - prints only it."),
    ] = None,
    json_output: Json = False,
) -> None:
    """Check a pack's declarations, examples, false alarms, latency and growth. This runs the pack's code.

    Exits 0 if it passes, 1 if it fails, and 2 on an error.
    """
    source = PackSource.find(pack)
    name, traffic = source.entry_point.name, _traffic(files) if files else []
    with err.status("Loading") as status:
        outcomes = list(run_gate(source, traffic, lambda step: status.update(plain(": ".join(step)))))
    failures = [outcome for outcome in outcomes if not outcome.passed]
    if summary and str(summary) != "-":
        with summary.open("a", encoding="utf-8") as file:
            file.write(markdown(name, outcomes))
    if str(summary) == "-":
        print(markdown(name, outcomes), end="")
    elif json_output:
        print(as_json({"pack": name, "passed": not failures, "checks": [outcome._asdict() for outcome in outcomes]}))
    else:
        if (table := grid(outcomes))[1]:
            show_table(*table)
        for outcome in filter(lambda each: each.note, outcomes):
            say()
            say(plain(f"Note on {outcome.detector}, {outcome.check}:", "yellow"), outcome.note)
        for failure in failures:
            say()
            say(plain(f"{failure.detector or name}, {failure.check}:", "bold red"), failure.detail)
            say(f"  Remedy: {failure.remedy}")
        say()
        say(plain(f"{name} failed the gate.", "bold red") if failures else plain(f"{name} passed the gate.", "green"))
    raise typer.Exit(STOPPED if failures else PASSED)


def _traffic(files: list[str]) -> list[Event]:
    reading = Reading(files)
    events = [
        Event(event.action, event.args, event.phase, result=event.result, labels=event.labels)
        for _, recorded in reading
        if recorded.row.get("label") != "attack"
        for event in recorded.events
    ]
    if reading.error_count:
        raise CommandError("the events could not all be read")
    if not events:
        raise CommandError("the files hold no ordinary events")
    return events
