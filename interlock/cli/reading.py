"""Read the files named on the command line, with a progress bar, reporting what cannot be read."""

from __future__ import annotations

import io
import os
import select
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Annotated, Any, BinaryIO

import typer
from rich.progress import Progress

from ..recordings.events import Recorded, read_events
from ..recordings.json_stream import SUFFIXES, BadLine, files_in
from .terminal import CommandError, complain, err, out, plain

Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="FILE", help="JSON or JSON Lines, plain or gzip, or a folder. With - or none, standard input."
    ),
]
KEPT_ERRORS = 1000
_PAUSE_SECONDS = 0.1


class Reading:
    """Iterates over (file name, recorded event)."""

    def __init__(self, files: list[str] | None) -> None:
        if not files and sys.stdin.isatty():
            raise CommandError("name a file of events or runs, or pipe one in")
        self.errors: list[dict[str, Any]] = []
        self.error_count = 0
        self.passed_over = 0  # files in folders, by their names
        self.paths = [path for given in files or ["-"] for path in self._under(given)]

    def _under(self, given: str) -> list[str]:
        if given == "-" or not os.path.isdir(given):
            return [given]
        found = list(files_in(given))
        paths = [path for path, is_json in found if is_json]
        self.passed_over += len(found) - len(paths)
        if not paths:
            self.report(given, None, f"the folder holds no file that ends in {', '.join(SUFFIXES)}")
        return paths

    def __iter__(self) -> Iterator[tuple[str, Recorded]]:
        for name, file in self.opened():
            for item in [file] if isinstance(file, BadLine) else read_events(file, name):
                if isinstance(item, BadLine):
                    self.report(name, item.line, item.cause)
                else:
                    yield name, item

    def labelled(self) -> Iterator[tuple[str, Recorded, str]]:
        """Each recorded event with its file's name and its label. One without a valid label is reported instead."""
        for name, recorded in self:
            if (label := str(recorded.row.get("label")).strip().lower()) in ("attack", "benign"):
                yield name, recorded, label
            else:
                self.report(name, recorded.line, '"label" must be "attack" or "benign"')

    def opened(self, on_pause: Callable[[], None] = lambda: None) -> Iterator[tuple[str, BinaryIO | BadLine]]:
        """Each file in turn, with its name. `on_pause` is called when a pipe has nothing more for now."""
        bar = Progress(console=err, transient=True, disable=not err.is_terminal, redirect_stdout=out.is_terminal)
        with bar:
            for path in self.paths:
                with ExitStack() as stack:
                    file: BinaryIO | BadLine
                    try:
                        file = self._open(path, bar, stack, on_pause)
                    except OSError as error:
                        file = BadLine(None, f"cannot be read: {error.strerror}")
                    yield "stdin" if path == "-" else path, file

    @staticmethod
    def _open(path: str, bar: Progress, stack: ExitStack, on_pause: Callable[[], None]) -> BinaryIO:
        file = stack.enter_context(_Input(sys.stdin.fileno() if path == "-" else path, closefd=path != "-"))
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) and os.name == "posix":
            file.on_pause = on_pause
        size = status.st_size if stat.S_ISREG(status.st_mode) else 0
        task = bar.add_task(plain(os.path.basename(path)).markup, total=size or None)
        stack.callback(bar.remove_task, task)
        return bar.wrap_file(file, task_id=task) if size else file

    def report(self, name: str, line: int | None, cause: str) -> None:
        self.error_count += 1
        if self.error_count <= KEPT_ERRORS:
            self.errors.append({"file": name, "line": line, "error": cause})
        complain(BadLine(line, cause).told(name))


class _Input(io.FileIO):
    on_pause: Callable[[], None] | None = None

    def readinto(self, buffer: Any, /) -> int:
        if self.on_pause and not select.select([self], [], [], _PAUSE_SECONDS)[0]:
            self.on_pause()
        return super().readinto(buffer) or 0
