"""Makes pytest run a pack's declared examples. It is loaded by every pytest run, so it imports little."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ..redteam.fixture import agent_scan as agent_scan

if TYPE_CHECKING:
    from .pack_source import PackSource


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--interlock-pack", action="append", default=[], metavar="PATH_OR_PACK", help="run this pack's examples too"
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != "pyproject.toml" or b"entry-points" not in (text := file_path.read_bytes()):
        return None
    from .pack_source import PackSource

    source = PackSource.in_folder(file_path.parent) if b"interlock" in text else None
    return Examples.from_parent(parent, path=file_path, source=source) if source else None


def pytest_collection_modifyitems(session: pytest.Session, config: pytest.Config, items: list[pytest.Item]) -> None:
    for given in config.getoption("interlock_pack"):
        from interlock_core import PolicyError

        from .pack_source import PackSource

        try:
            items += Examples.from_parent(
                session, path=config.rootpath / given, source=PackSource.find(given)
            ).collect()
        except (PolicyError, pytest.Collector.CollectError) as error:
            raise pytest.UsageError(str(error)) from None


class Examples(pytest.File):
    def __init__(self, *, source: PackSource, **others: Any) -> None:
        super().__init__(**others)
        self._source = source

    def collect(self) -> Iterator[pytest.Item]:
        pack, registry = self._source.load()
        if pack.error:
            raise self.CollectError(f"the pack {pack.name!r} cannot be loaded: {pack.error}")
        from ..testing import example_fault, trace_example_fault

        checks: dict[str, tuple[object, Callable[..., str | None]]] = {
            **{each.id: (each, partial(example_fault, registry=registry)) for each in pack.detectors},
            **{each.name: (each, trace_example_fault) for each in pack.trace_detectors()},
        }
        for (name, (detector, fault_in)), kind in product(checks.items(), ("fires", "passes")):
            for number, example in enumerate(getattr(detector, kind, ()), 1):
                check = partial(fault_in, detector, example, fires=kind == "fires")
                yield Example.from_parent(self, name=f"{name}-{kind}-{number}", check=check)


class Example(pytest.Item):
    def __init__(self, *, check: partial[str | None], **others: Any) -> None:
        super().__init__(**others)
        self._check = check

    def runtest(self) -> None:
        if fault := self._check():
            pytest.fail(f"{self._check.args[1]!s:.200}: {fault}", pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
