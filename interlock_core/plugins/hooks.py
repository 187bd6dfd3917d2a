"""The hooks through which a pack contributes. It implements any of them, and of `EventHooks`, marked `hookimpl`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

from ..engine.dispatch import hookspec
from ..events.reader import Reader
from ..matching.automaton import Matcher
from ..rules.rule import RuleSpec
from .training import Trainer

CONTRACT = 1  # a pack's module states the contract it was written for, under this name


@hookspec
def interlock_detectors() -> Iterable[Callable[..., RuleSpec]] | None:
    """The pack's detectors, each declared with `@detector`. None of them runs until a policy names it."""


@hookspec
def interlock_trace_detectors(judge: Any) -> Iterable[Any] | None:
    """The pack's `SignalDetector`s. It is called only for an analysis of a run, so import them here."""


@hookspec
def interlock_readers() -> Iterable[Reader] | None:
    """The pack's readers, which any pack's detectors can ask for by id."""


@hookspec
def interlock_maskers() -> Mapping[str, Callable[..., RuleSpec]] | None:
    """For each kind of text that must not be stored or shown, a factory of the rule that finds it.

    The kinds are "credential", "personal_number" and "canary".
    """


@hookspec
def interlock_presets() -> Mapping[str, PathLike[str]] | None:
    """The pack's presets, as policy files by name."""


@hookspec
def interlock_trainers() -> Mapping[str, Trainer] | None:
    """For each of the pack's detectors that learns, by id, the function that `interlock train` calls."""


@hookspec
def interlock_matcher() -> Matcher | None:
    """A keyword matcher that a policy may choose in place of the built-in one. It must find the same keywords."""
