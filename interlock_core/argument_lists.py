"""A program and its arguments, given apart, as the command lines that they may amount to."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from . import vocabulary as words

_WORD_TYPES = (str, bytes, int, float, os.PathLike)
_MOST_NEIGHBOURS = 256  # each list looks through them for its program, and every one of them may be a list


def command_lines(
    items: Sequence[Any] | str, key: str, holder: Mapping[Any, Any], tool: str | None, *, is_command: bool
) -> list[str]:
    """Led by the program that `tool` is, or that a key beside them names.

    Where the items may begin with the program themselves, every reading is given: a wrong lead would hide the command.
    """
    if len(holder) > _MOST_NEIGHBOURS and key not in words.ARGUMENT_KEYS and holds_arguments(key, is_command):
        from .forms import UncheckableError

        raise UncheckableError(f"a program's arguments stand among more than {_MOST_NEIGHBOURS} other keys")
    named, is_sure = _program(holder, is_command) if holds_arguments(key, is_command) else ("", False)
    subcommand = holder.get("subcommand") if named or tool else None
    rest = f" {subcommand}" if type(subcommand) is str else ""
    # A tool called "process" or "sandbox" is no program, and one called "git" is.
    programs = [lead + rest for lead in (f"{tool} {named}".strip() if tool else "", named) if lead]
    if isinstance(items, str):
        return [f"{program} {items}" for program in programs]
    if not (is_command or programs) or not (given := _as_words(items)):
        return []
    line, is_argv = shlex.join(given), key.lower() == "argv"
    if not programs and any(each.startswith("cd ") for each in given[:-1]):  # whole commands, which may share a shell
        return ["\n".join(given), line]
    if not programs or (is_argv and programs == given[:1]):
        return [line]
    lines = [f"{program} {line}" for program in programs]
    repeats = os.path.basename(given[0]) == os.path.basename(named or tool or "")
    if repeats or is_argv or (is_command and not is_sure):
        lines.append(line)
    if is_argv and not repeats:  # as execv takes them, where the first is only a name to show
        lines.append(f"{programs[-1]} {shlex.join(given[1:])}")
    return lines


def holds_arguments(key: str, is_command: bool) -> bool:
    """Other tools have options and query parameters too, so those count only where a command is expected."""
    if key.lower() in words.ARGUMENT_KEYS:
        return True
    return is_command and "".join(words.split(key)[-1:]) in words.ARGUMENT_KEYS | {"options"}


def _as_words(items: Sequence[Any]) -> list[str]:
    if not all(item is None or isinstance(item, _WORD_TYPES) for item in items):
        return []
    return [os.fsdecode(item) if isinstance(item, bytes) else str(item) for item in items if item is not None]


def _program(holder: Mapping[Any, Any], is_command: bool) -> tuple[str, bool]:
    """What the likeliest key names, and whether that is surely the program."""
    namers = words.PROGRAM_KEYS + words.NAMING_KEYS if is_command else tuple(sorted(words.COMMAND_KEYS))
    ranked = (
        (namers.index(word), item if type(item) is str else shlex.join(_as_words(item)))
        for key, item in holder.items()
        if type(key) is str and type(item) in (str, list) and (word := _telling_word(key)) in namers
    )
    rank, named = min((each for each in ranked if each[1]), default=(len(namers), ""))
    return named, rank < len(words.PROGRAM_KEYS)


@lru_cache(maxsize=1024)
def _telling_word(key: str) -> str:
    """The word by which a key may name a program: that of commandName is "command"."""
    name = words.split(key[:64])
    is_qualified = len(name) == 2 and name[1] in words.NAMING_KEYS
    return name[0] if (len(name) == 1 or is_qualified) and name[0] not in words.ARGUMENT_KEYS else ""
