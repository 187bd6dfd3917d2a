"""Find packs by their entry points, and import each from where its distribution put it.

This reads the metadata itself, since importing importlib.metadata would add a quarter to the time of a hook's process.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import NamedTuple

ENTRY_POINT_GROUP = "interlock"
BUNDLED = os.path.join(os.path.dirname(os.path.dirname(__file__)), "_bundled")


class EntryPoint(NamedTuple):
    name: str
    target: str  # "module" or "module:attribute"
    metadata: str = ""  # the .dist-info folder that declares it

    @property
    def distribution(self) -> str:
        return _distribution(os.path.basename(self.metadata))

    def load(self) -> object:
        module, _, attributes = self.target.partition(":")
        if self.metadata:
            _import_from(module.strip().partition(".")[0], _source_folder(self.metadata))
        return reduce(getattr, attributes.strip().split(".") if attributes else (), import_module(module.strip()))


def installed_entry_points() -> list[EntryPoint]:
    """Of each distribution, only the copy that comes first on sys.path counts, as it does for imports."""
    if BUNDLED not in sys.path:
        sys.path.append(BUNDLED)  # last, so that a pack installed on its own supersedes its bundled copy
    seen, found = set(), list[EntryPoint]()
    for folder in sys.path:
        with suppress(OSError):
            for name in sorted(os.listdir(folder or ".")):
                if name.endswith((".dist-info", ".egg-info")) and _distribution(name) not in seen:
                    seen.add(_distribution(name))
                    found += _declared(os.path.abspath(os.path.join(folder, name)), ENTRY_POINT_GROUP)
    return found


def _import_from(module: str, folder: str) -> None:
    """Import a top-level module from this folder, so that a file of its name earlier on sys.path cannot replace it."""
    beside = None if module in sys.modules else PathFinder.find_spec(module, [folder, os.path.join(folder, "src")])
    if beside is not None and beside.loader is not None:
        sys.modules[module] = loaded = module_from_spec(beside)
        try:
            return beside.loader.exec_module(loaded)
        except BaseException:
            del sys.modules[module]
            raise
    origin = (spec := find_spec(module)) and spec.origin  # a namespace package has none, and runs no code
    if origin and not os.path.realpath(origin).startswith(os.path.join(os.path.realpath(folder), "")):
        raise ImportError(f"{origin} has the name of its module, which is installed in {folder}")
    return None


def _source_folder(metadata: str) -> str:
    """The folder that holds a distribution's metadata, or for an editable one the folder that it was installed from."""
    with suppress(FileNotFoundError), open(os.path.join(metadata, "direct_url.json"), "rb") as file:
        if (source := json.load(file)).get("dir_info", {}).get("editable"):
            from urllib.parse import unquote, urlsplit

            path = unquote(urlsplit(source["url"]).path)
            return path.lstrip("/") if os.name == "nt" else path
    return os.path.dirname(metadata)


def _declared(metadata: str, group: str) -> Iterator[EntryPoint]:
    with suppress(OSError, UnicodeError), open(os.path.join(metadata, "entry_points.txt"), encoding="utf-8") as file:
        section = file.read().partition(f"[{group}]\n")[2]
        for line in f"\n{section}".partition("\n[")[0].splitlines():
            name, equals, target = line.partition("=")
            if equals:
                yield EntryPoint(name.strip(), target.strip(), metadata)


def _distribution(folder: str) -> str:
    return os.path.splitext(folder)[0].partition("-")[0].lower().replace("_", "-").replace(".", "-")
