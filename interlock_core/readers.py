"""Readers turn one value into further values, and only when a detector that asked for them might care."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field

from .patterns import Hit, Pattern, Run
from .roles import Role
from .value import Value


@dataclass(frozen=True, eq=False)
class Reader:
    """A parser `yields` other roles, and the keywords of the detectors that want those wake it.

    A decoder yields the role it was given. Keywords are hidden in encoded text, so only its own triggers wake it.
    """

    id: str
    reads: Set[Role]
    read: Callable[[Value, list[Hit]], Iterable[Value]]
    yields: Set[Role] = frozenset()
    keywords: Sequence[str | Run] = ()
    patterns: Sequence[Pattern] = ()


@dataclass(eq=False)
class Command:
    """One program that a command line runs: the `parsed` of a value with the role PROGRAM.

    Paths and URLs that a reader finds in its arguments have the same `parsed`.
    """

    program: str  # lower case, with no folder and no ".exe"
    args: list[str]  # with quotes removed and simple variables filled in
    wrappers: tuple[str, ...] = ()  # what it runs under, outermost first: sudo, env, xargs, ssh
    cwd: str = ""  # where `cd` has led, if that is known
    inputs: list[Command] = field(default_factory=list, repr=False)  # whose output reaches it by pipe or substitution
