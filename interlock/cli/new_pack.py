"""`interlock new-pack`: a working pack to start from."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ..devkit.scaffold import write_pack
from .options import Json
from .terminal import CommandError, as_json, say


def new_pack(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The pack's name, which is also the folder to write.")],
    json_output: Json = False,
) -> None:
    """Write a complete pack with a live detector and a trace detector, their examples, tests and a README."""
    try:
        written = write_pack(folder)
    except (ValueError, OSError) as error:
        raise CommandError(str(error)) from None
    if json_output:
        print(as_json({"files": written}))
        return
    for path in written:
        say(f"Wrote {path}")
    say()
    say(f"Next: cd {shlex.quote(str(folder))} && pip install -e . && pytest && interlock gate .")
