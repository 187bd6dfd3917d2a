"""Make every installed pack's detectors importable from `interlock.detectors`, as names and as modules."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from interlock_core import Detector
from interlock_core.plugins.registry import installed_registry

PACKAGE = "interlock.detectors"


def _detector(name: str) -> Detector[...] | None:
    found = installed_registry().detector(name)
    return found if found and found.name == name else None


def _contents(module: str) -> dict[str, object]:
    named = [
        found for pack in installed_registry().all for found in pack.detectors if module in (found.name, found.module)
    ]
    return {
        name: item for found in named for name, item in {found.name: _detector(found.name), **found.exports}.items()
    }


class _Importer:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        package, _, module = name.rpartition(".")
        if package != PACKAGE:
            return None
        if not _contents(module):
            raise ModuleNotFoundError(_missing(module), name=name)
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(_contents(module.__name__.rpartition(".")[2]))


class _Namespace(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("_") or (found := _detector(name)) is None:
            raise AttributeError(name if name.startswith("_") else _missing(name))
        vars(found).update(_contents(name))  # so that it serves where its module is meant
        return found

    def __setattr__(self, name: str, value: object) -> None:
        # Importing a submodule binds it here, where it would hide the factory of the same name.
        if not (isinstance(value, ModuleType) and _detector(name)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return sorted(found.name for pack in installed_registry().all for found in pack.detectors)


def _missing(name: str) -> str:
    from .._suggest import suggestion

    known = dir(sys.modules[PACKAGE])
    return f"no installed pack has a detector named {name!r}{suggestion(name, known)}{installed_registry().blame()}"


def open_namespace() -> None:
    sys.modules[PACKAGE].__class__ = _Namespace
    sys.meta_path.insert(0, _Importer())
