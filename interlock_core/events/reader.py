"""Readers turn one value into further values, and only when a detector that asked for them might care."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass

from ..matching.patterns import Hit, Pattern, Run
from ..model.roles import Role
from .value import Value


@dataclass(frozen=True, eq=False)
class Reader:
    """A parser `yields` other roles, and the keywords of the detectors that want those trigger it.

    A decoder yields the role it was given. Keywords are hidden in encoded text, so only its own triggers trigger it.
    """

    id: str
    reads: Set[Role]
    read: Callable[[Value, list[Hit]], Iterable[Value]]
    yields: Set[Role] = frozenset()
    keywords: Sequence[str | Run] = ()
    patterns: Sequence[Pattern] = ()
