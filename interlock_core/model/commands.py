"""A parsed command, as the shell reader gives it to any pack's detectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import Self, TypeVar

T = TypeVar("T")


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
    _: KW_ONLY
    words: Sequence[str] = field(default=(), repr=False)  # all of its words, with the wrappers and their options
    piped_to: list[Command] = field(default_factory=list, repr=False)  # the commands that read its output from a pipe
    output_file: str | None = None  # the file that its standard output is redirected to

    def once(self, compute: Callable[[Self], T]) -> T:
        """`compute(self)`, worked out one time, so that checking each of many paths does not reread all the rest."""
        known: dict[object, T] = vars(self).setdefault("_known", {})
        if compute not in known:
            known[compute] = compute(self)
        return known[compute]


class Options:
    """Arguments as getopt reads them. `valued` lists the options that take a value; `stop` ends at an operand."""

    __slots__ = ("found", "operands")

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        self.found: dict[str, list[str]] = {}
        self.operands: list[str] = []
        takes_value, rest = _names(valued), iter(args)
        for arg in rest:
            if arg[:1] != "-" or arg == "-":
                self.operands.append(arg)
                if stop:
                    self.operands += rest
            elif arg == "--":
                self.operands += rest
            elif arg[1] == "-" or arg in takes_value:
                name, equals, value = arg.partition("=")
                self._add(name, next(rest, "") if name in takes_value and not equals else value)
            else:
                for at in range(1, len(arg)):
                    if (name := "-" + arg[at]) in takes_value:
                        self._add(name, arg[at + 1 :] or next(rest, ""))
                        break
                    self._add(name, "")

    def _add(self, name: str, value: str) -> None:
        self.found.setdefault(name, []).append(value)

    def has(self, options: str) -> bool:
        return not _names(options).isdisjoint(self.found)

    def values(self, options: str) -> list[str]:
        wanted = _names(options)
        return [value for name, values in self.found.items() if name in wanted for value in values if value]


@cache
def _names(options: str) -> frozenset[str]:
    return frozenset(options.split())
