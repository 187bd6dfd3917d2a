"""The hooks through which packs extend Interlock. A pack implements any of them, marked with `hookimpl`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from os import PathLike

    from .decisions import Decision
    from .detectors import Detector
    from .events import Event
    from .matching import Matcher
    from .readers import Reader
    from .traces import JudgeConfig, SignalDetector

CONTRACT = 1  # a pack's module states the contract it was written for, under this name
ENTRY_POINT_GROUP = "interlock"

hookspec = pluggy.HookspecMarker("interlock")
hookimpl = pluggy.HookimplMarker("interlock")


@hookspec
def interlock_detectors() -> Iterable[Detector[...]] | None:
    """The pack's detectors. None of them runs until a policy names it."""


@hookspec
def interlock_trace_detectors(judge: JudgeConfig | None) -> Iterable[SignalDetector] | None:
    """The pack's judges of whole runs. Called only for an analysis, so import them here. `judge` may be left out."""


@hookspec
def interlock_readers() -> Iterable[Reader] | None:
    """The pack's readers, which any pack's detectors can ask for by id."""


@hookspec
def interlock_presets() -> Mapping[str, PathLike[str]] | None:
    """The pack's presets, as policy files by name."""


@hookspec
def interlock_matcher() -> Matcher | None:
    """A keyword matcher to use in place of the built-in one. It must find the same keywords."""


@hookspec
def interlock_inspect(event: Event) -> Decision | None:
    """Judge each event before the rules do. Runs only if the policy names the pack under `hooks`."""


@hookspec
def interlock_observe(event: Event, decision: Decision) -> None:
    """See each decision. Runs only if the policy names the pack under `hooks`."""
