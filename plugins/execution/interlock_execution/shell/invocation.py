"""One run of a program, and the ways in which programs read their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from interlock_core import Command, Role

Redirect = tuple[str, str]  # the operator with its descriptor, and the target; "<<<" carries the text itself
Touched = Iterable[tuple[Role, Iterable[str]]]


@dataclass(eq=False, repr=False)
class Invocation(Command):
    """A Command, with what this pack's own detectors also need to know."""

    stdin: Sequence[Invocation] = ()
    redirects: Sequence[Redirect] = ()
    given: str | None = None  # its standard input, where the command line spells that out
    output: str | None = None  # what it prints, likewise
    runs_stdin: bool = False
    code_from: Sequence[Invocation] = ()  # whose output it runs as code
    remote: Invocation | None = None  # the network client whose data it passes on: itself, or one upstream
    urls: list[str] = field(default_factory=list)
    connected: Invocation | None = None  # a socket that PowerShell has opened earlier in the script
    recursive: bool = False  # a function that calls itself
    backgrounded: bool = False


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_option_names = cache(names)


def program_name(word: str) -> str:
    name = word.lower()
    if "/" in name or "\\" in name:
        name = name.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name.endswith((".exe", ".com")) else name


class Options:
    """Arguments as getopt reads them. `valued` lists the options that take a value; `stop` ends at an operand."""

    __slots__ = ("found", "operands")

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        self.found: dict[str, list[str]] = {}
        self.operands: list[str] = []
        takes_value, rest = _option_names(valued), iter(args)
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
        return not _option_names(options).isdisjoint(self.found)

    def values(self, options: str) -> list[str]:
        wanted = _option_names(options)
        return [value for name, values in self.found.items() if name in wanted for value in values if value]


class Parameters(Options):
    """Arguments as PowerShell and cmd read them: in any letter case, and cut to any prefix."""

    def __init__(self, args: Sequence[str], valued: str = "", *, switches: bool = True) -> None:
        self.found, self.operands = {}, []
        known, rest = valued.split(), iter(args)
        for arg in rest:
            if arg[:1] == "-":
                given, _, value = arg.partition(":")
                name = next((name for name in known if name.startswith(given.lower())), None) if arg[2:] else None
                self._add(name or given.lower(), value or (next(rest, "") if name else ""))
            elif switches and arg[:1] == "/" and arg[1:2].isalpha() and arg[2:3] in ("", ":", "/"):
                self._add(arg[:2].lower(), "")
            else:
                self.operands.append(arg)
