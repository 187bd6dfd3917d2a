"""A pack to be tested, named by its folder or as installed."""

from __future__ import annotations

import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

from interlock_core import PolicyError
from interlock_core.plugins.entry_points import ENTRY_POINT_GROUP, EntryPoint, installed_entry_points
from interlock_core.plugins.pack import Pack
from interlock_core.plugins.registry import Registry

from .._suggest import suggestion


@dataclass
class PackSource:
    """Finding a pack runs none of its code; `load` does."""

    entry_point: EntryPoint
    folder: Path | None = None
    requirements: tuple[str, ...] = ()

    @classmethod
    def find(cls, given: str) -> PackSource:
        if (Path(given) / "pyproject.toml").is_file():
            if source := cls.in_folder(Path(given)):
                return source
            raise PolicyError(f"{given}: pyproject.toml needs one entry under [project.entry-points.interlock]")
        installed = {entry.name: entry for entry in installed_entry_points()}
        if given not in installed:
            hint = suggestion(given, installed)
            raise PolicyError(f"{given!r} is neither a folder with a pyproject.toml nor an installed pack{hint}")
        return cls(installed[given])

    @classmethod
    def in_folder(cls, folder: Path) -> PackSource | None:
        try:
            project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8-sig")).get("project", {})
        except ValueError as error:
            raise PolicyError(f"{folder / 'pyproject.toml'}: is not valid TOML in UTF-8: {error}") from None
        declared = project.get("entry-points", {}).get(ENTRY_POINT_GROUP, {})
        if len(declared) != 1:
            return None
        return cls(EntryPoint(*declared.popitem()), folder.resolve(), tuple(project.get("dependencies", ())))

    def load(self) -> tuple[Pack, Registry]:
        """The pack, and the installed packs with it among them. A folder's copy takes the place of an installed one."""
        if self.folder is not None:
            sys.path[:0] = [str(folder) for folder in (self.folder, self.folder / "src") if folder.is_dir()]
        registry = Registry({self.entry_point.name: self.entry_point})
        return next(pack for pack in registry.all if pack.name == self.entry_point.name), registry
