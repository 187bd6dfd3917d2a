"""Find entry points. Importing importlib.metadata alone would take a fifth of the time to a first decision."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from typing import NamedTuple


class EntryPoint(NamedTuple):
    name: str
    target: str  # "module" or "module:attribute"
    metadata: str = ""  # the .dist-info folder that declares it

    @property
    def distribution(self) -> str:
        return _distribution(os.path.basename(self.metadata))

    def load(self) -> object:
        module, _, attributes = self.target.partition(":")
        return reduce(getattr, attributes.strip().split(".") if attributes else (), import_module(module.strip()))


def entry_points(group: str) -> Iterator[EntryPoint]:
    """Of each distribution, only the copy that comes first on sys.path counts, as it does for imports."""
    seen = set()
    for folder in sys.path:
        with suppress(OSError):
            for name in sorted(os.listdir(folder or ".")):
                if name.endswith((".dist-info", ".egg-info")) and _distribution(name) not in seen:
                    seen.add(_distribution(name))
                    yield from _declared(os.path.join(folder, name), group)


def _declared(metadata: str, group: str) -> Iterator[EntryPoint]:
    with suppress(OSError, UnicodeError), open(os.path.join(metadata, "entry_points.txt"), encoding="utf-8") as file:
        section = file.read().partition(f"[{group}]\n")[2]
        for line in f"\n{section}".partition("\n[")[0].splitlines():
            name, equals, target = line.partition("=")
            if equals:
                yield EntryPoint(name.strip(), target.strip(), metadata)


def _distribution(folder: str) -> str:
    return os.path.splitext(folder)[0].partition("-")[0].lower().replace("_", "-").replace(".", "-")
