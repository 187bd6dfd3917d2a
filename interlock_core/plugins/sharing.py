"""How a pack uses another's detectors, readers and maskers, so that each format and grammar is written once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar

from ..engine.index import Index
from ..events.event import Event
from ..events.finding import Finding
from ..events.reader import Reader
from ..events.setup import Setup
from ..events.value import Value
from ..matching.automaton import aho_corasick
from ..model.roles import Role
from ..rules.rule import RuleSpec
from .callable_rule import Rule
from .registry import CREDENTIAL, Registry, active_registry

T = TypeVar("T")


def borrow(detector: str, /, **parameters: Any) -> Rule:
    """A rule from the detector with this id, whichever pack has it."""
    return _detector(active_registry(), detector)(**parameters)


def find(
    detector: str, text: str, role: Role = Role.RESULT, *, during: Event | None = None, **parameters: Hashable
) -> list[Finding]:
    """What the detector with this id finds in `text`, taken as a value of `role`.

    `finding.place[1:]` gives the characters of `text`. Pass the event being checked as `during`.
    """
    registry = _registry(during.setup if during else None)
    return registry.find(_detector(registry, detector), text, role, during, **parameters)


def read(reader: str, value: Value) -> list[Value]:
    """What the reader with this id finds in a value. A decoder is applied again to what it finds."""
    if (found := _registry(value.event.setup).reader(reader)).yields:
        return list(found.read(value, []))
    event = Event("read", phase="result", result=value.text, setup=value.event.setup)
    return [each for each, _ in (_decoding(found).trigger(event) or {}).get(0, ()) if each.source is not None]


def without_credentials(data: T, reference: Callable[[str], str] | None = None, *, setup: Setup | None = None) -> T:
    """The data, with each credential at any depth replaced by its `reference`, or by "[credential]"."""
    return _registry(setup).masked("credential", data, reference or (lambda credential: CREDENTIAL), Role.RESULT)


def without_secrets(data: T, reference: Callable[[str], str] | None = None, *, setup: Setup | None = None) -> T:
    """The data without credentials, card numbers and SSNs, for a log, a report or a store."""
    return _registry(setup).without_secrets(data, reference)


def without_canaries(data: T, canaries: tuple[str, ...]) -> T:
    """The data, with each planted marker at any depth replaced, also where it is encoded."""
    if not canaries:
        return data
    return active_registry().masked("canary", data, lambda canary: "[canary]", Role.FILE_CONTENT, canaries=canaries)


def _registry(setup: Setup | None) -> Registry:
    return (setup.registry if setup else None) or active_registry()


def _detector(registry: Registry, id: str) -> Callable[..., Rule]:
    registry.require([id], "a rule")
    return registry.detector(id)  # type: ignore[no-any-return]


@cache
def _decoding(decoder: Reader) -> Index:
    rule = RuleSpec(roles={Role.RESULT}, check=lambda value, hits: (), readers=[decoder.id])
    return Index({0: rule}, {decoder.id: decoder}, aho_corasick)
