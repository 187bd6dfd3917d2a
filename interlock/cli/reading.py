"""Read the files named on the command line, with a progress bar, reporting what cannot be read."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated, BinaryIO

import typer
from rich.progress import Progress

from ..recordings import BadLine, Recorded, read_events
from .terminal import CommandError, complain, err, out, plain

Files = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE", help="JSON Lines of events, plain or gzip. With - or no file, standard input."),
]
_KEPT_ERRORS = 1000


class Reading:
    """Iterates over (file name, recorded event)."""

    def __init__(self, files: list[str] | None) -> None:
        if not files and sys.stdin.isatty():
            raise CommandError("name a file of events, or pipe one in")
        self._files = files or ["-"]
        self.errors: list[dict[str, object]] = []
        self.error_count = 0

    def __iter__(self) -> Iterator[tuple[str, Recorded]]:
        bar = Progress(console=err, transient=True, disable=not err.is_terminal, redirect_stdout=out.is_terminal)
        with bar:
            for path in self._files:
                name = "stdin" if path == "-" else path
                with ExitStack() as stack:
                    try:
                        file = self._open(path, bar, stack)
                    except OSError as error:
                        self.report(name, None, f"cannot be read: {error.strerror}")
                        continue
                    for item in read_events(file, name):
                        if isinstance(item, BadLine):
                            self.report(name, item.line, item.cause)
                        else:
                            yield name, item

    @staticmethod
    def _open(path: str, bar: Progress, stack: ExitStack) -> BinaryIO:
        file = stack.enter_context(open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-"))  # noqa: SIM115
        size = os.fstat(file.fileno()).st_size
        task = bar.add_task(plain(os.path.basename(path)).markup, total=size or None)
        stack.callback(bar.remove_task, task)
        return bar.wrap_file(file, task_id=task) if size else file

    def report(self, name: str, line: int | None, cause: str) -> None:
        self.error_count += 1
        if self.error_count <= _KEPT_ERRORS:
            self.errors.append({"file": name, "line": line, "error": cause})
        complain(f"{name}{'' if line is None else f': line {line}'}: {cause}")
