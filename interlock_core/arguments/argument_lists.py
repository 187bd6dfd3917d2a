"""A program and its arguments, given apart, as the command lines that they may amount to."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..model.errors import UncheckableError
from ..model.names import words_in
from . import vocabulary as words

_WORD_TYPES = (str, bytes, int, float, os.PathLike)
_NAMERS = words.PROGRAM_KEYS | words.NAMING_KEYS
_MOST_PROGRAMS = 8  # each gives another reading of the whole list
_MOST_NEIGHBOURS = 256  # each list looks through them for its program, and every one of them may be a list


def command_lines(
    items: Sequence[Any] | str, key: str, holder: Mapping[Any, Any], tool: str | None, *, is_command: bool
) -> list[str]:
    """Led by the program that `tool` is, or that a key beside them names.

    Where the items may begin with the program themselves, every reading is given: a wrong lead would hide the command.
    """
    named = _named_programs(key, holder, is_command) if holds_arguments(key, is_command) else []
    is_sure = key.lower() in words.ARGUMENT_KEYS and any(type(holder.get(each)) is str for each in words.PROGRAM_KEYS)
    programs = list(named)
    if tool:  # one called "git" is a program, and one called "process" or "sandbox" is none
        programs += [f"{tool} {name}" for name in named] + ([] if is_sure and named else [tool])
    if type(subcommand := holder.get("subcommand")) is str:
        programs += [f"{program} {subcommand}" for program in programs]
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
    repeats = os.path.basename(given[0]) in map(os.path.basename, programs)
    if repeats or is_argv or (is_command and not is_sure):
        lines.append(line)
    if is_argv:  # as execv takes them, where the first is only a name to show
        lines += [f"{program} {shlex.join(given[1:])}" for program in programs]
    return lines


def holds_arguments(key: str, is_command: bool) -> bool:
    """Other tools have options and query parameters too, so those count only where a command is expected."""
    if key.lower() in words.ARGUMENT_KEYS:
        return True
    return is_command and "".join(words_in(key)[-1:]) in words.ARGUMENT_KEYS | {"options"}


def _as_words(items: Sequence[Any]) -> list[str]:
    if not all(item is None or isinstance(item, _WORD_TYPES) for item in items):
        return []
    return [os.fsdecode(item) if isinstance(item, bytes) else str(item) for item in items if item is not None]


def _named_programs(key: str, holder: Mapping[Any, Any], is_command: bool) -> list[str]:
    """All that the keys beside `key` may name."""
    if len(holder) > _MOST_NEIGHBOURS and key not in words.ARGUMENT_KEYS:
        raise UncheckableError(f"a program's arguments stand among more than {_MOST_NEIGHBOURS} other keys")
    namers = _NAMERS if is_command else words.COMMAND_KEYS
    named = [
        item if type(item) is str else shlex.join(_as_words(item))
        for other, item in holder.items()
        if type(other) is str and other != key and type(item) in (str, list) and _telling_word(other) in namers
    ]
    if len(named) > _MOST_PROGRAMS:
        raise UncheckableError(f"a program's arguments stand among more than {_MOST_PROGRAMS} keys that may name it")
    return list(filter(None, named))


@lru_cache(maxsize=1024)
def _telling_word(key: str) -> str:
    """The word by which a key may name a program: that of commandName is "command"."""
    name = words_in(key[:64])
    is_qualified = len(name) == 2 and name[1] in words.NAMING_KEYS
    return name[0] if len(name) == 1 or is_qualified else ""
