"""`interlock train`: a detector's weights, from labelled events."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from interlock_core import Labelled, Training
from interlock_core.plugins.registry import installed_registry

from .reading import Files, Reading
from .terminal import CommandError, as_json, say, show_table


def train(
    files: Files = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path("weights.npz"),
    detector: Annotated[str, typer.Option(metavar="ID", help="The detector to train.")] = "injection_scorer",
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Start from nothing, and not from the shipped weights.")
    ] = False,
    calibrate: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Rows that set the thresholds and are not learned from.")
    ] = None,
    warn_rate: Annotated[
        float, typer.Option(min=0, max=100, help="The percentage of benign results that may be flagged.")
    ] = 1.0,
    hide_rate: Annotated[
        float, typer.Option(min=0, max=100, help="The percentage of benign tools that may be hidden.")
    ] = 0.1,
) -> None:
    """Train the injection scorer on results and tool listings whose "label" is "attack" or "benign".

    The same rows always give the same file. Nothing is written if a line cannot be read.
    """
    trainer = installed_registry().trainer(detector)
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise CommandError(f"{output} cannot be written")
    if any(os.path.realpath(output) == os.path.realpath(path) for path in [*(files or ()), *(calibrate or ())]):
        raise CommandError(f"{output} is one of the files to be read")
    rates = {"result": warn_rate / 100, "listing": hide_rate / 100}
    job = Training(_labelled(files), rates, _labelled(calibrate) if calibrate else (), from_scratch)
    try:
        weights, tallies = trainer(job)
    except ValueError as error:
        raise CommandError(str(error)) from None
    output.write_bytes(weights)
    say("Each row was scored by weights that were fitted without it.")
    show_table(
        ["Phase", "Source", "Label", "Rows", "Flagged"],
        [
            [phase, source, "attack" if is_attack else "benign", rows, f"{flagged / rows:.1%}"]
            for phase, source, is_attack, rows, flagged in tallies
        ],
    )
    if not any(row.is_attack for row in job.rows):
        say("No row was an attack. Attacks that are worded like these rows may now pass, so add some and train again.")
    say(f"Wrote {output}. To use it, add this to a policy file:")
    say(f"[detectors.{detector}]")
    say(f"weights_file = {as_json(str(output.absolute()))}")


def _labelled(files: list[str] | None) -> list[Labelled]:
    reading, rows = Reading(files), list[Labelled]()
    for name, recorded, label in reading.labelled():
        row, is_attack = recorded.row, label == "attack"
        source, group, injection = (str(row.get(key) or "") for key in ("source", "group", "injection"))
        source = source or os.path.basename(name)
        rows += [Labelled(event, is_attack, source, group, injection * is_attack) for event in recorded.events]
    if reading.error_count:
        raise CommandError("nothing was trained, because of the errors above")
    return rows
