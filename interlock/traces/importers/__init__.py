"""Read runs as other programs record them. Each format is recognised by its shape."""

from __future__ import annotations

import os
from collections.abc import Iterator

from interlock_core.traces import AgentTrace

from ...recordings.json_stream import BadLine, files_in, read_json
from .building import UnreadableError
from .splitting import RawRun, Splitter

__all__ = ["RawRun", "Splitter", "UnreadableError", "read_runs"]

_NAMED_FAULTS = 20


def read_runs(path: str | os.PathLike[str]) -> Iterator[AgentTrace]:
    """The runs in a file, or in the JSON files under a folder, one at a time.

    After the last one, raises UnreadableError if anything else could not be read, naming file, line and cause.
    """
    path = os.fspath(path)
    names = [name for name, is_json in files_in(path) if is_json] if os.path.isdir(path) else [path]
    faults, count = [], 0
    for name in names:
        for item in _read(name):
            if isinstance(item, AgentTrace):
                yield item
            elif (count := count + 1) <= _NAMED_FAULTS:
                faults.append(item.told(name))
    if not names:
        raise UnreadableError(f"{path}: the folder holds no JSON file")
    if faults:
        raise UnreadableError("\n".join(faults + [f"and {count - len(faults)} more"] * (count > len(faults))))


def _read(name: str) -> Iterator[AgentTrace | BadLine]:
    try:
        with open(name, "rb") as file:
            splitter = Splitter()
            for record in read_json(file):
                yield from (_imported(item, name) for item in splitter.add(record))
            yield from (_imported(item, name) for item in splitter.finish())
    except OSError as error:
        yield BadLine(None, f"cannot be read: {error.strerror}")


def _imported(item: RawRun | BadLine, name: str) -> AgentTrace | BadLine:
    if isinstance(item, BadLine):
        return item
    try:
        return item.trace(name)
    except UnreadableError as error:
        return BadLine(item.line, str(error))
