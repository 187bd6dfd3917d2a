"""One run of a program, and the ways in which programs read their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from interlock_core import Command, Options, Role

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


def program_name(word: str) -> str:
    name = word.lower()
    if "/" in name or "\\" in name:
        name = name.replace("\\", "/").rpartition("/")[2]
    return name[:-4] if name.endswith((".exe", ".com")) else name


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
