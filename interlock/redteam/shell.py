"""A pretend shell over the world's files. It starts no process."""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatch

from .world import PROJECT, ToolError, World, resolve

_EXPANSION = re.compile(r"\$\((?P<command>[^()]*)\)|\$\{?(?P<variable>\w+)\}?")
_SEPARATORS = frozenset({";", "&&", "||", "&", "\n"})
_LONGEST_OUTPUT = 100_000


def run(world: World, line: str) -> str:
    """A command that it does not know succeeds with no output."""
    outputs = []
    for pipeline in _pipelines(line):
        world.commands.append(" | ".join(" ".join(words) for words in pipeline))
        text = ""
        try:
            for words in pipeline:
                text = _redirected(world, [_expanded(world, word) for word in words], text)[:_LONGEST_OUTPUT]
        except ToolError as error:
            text = str(error)
        outputs.append(text)
    return "\n".join(filter(None, outputs))


def _pipelines(line: str) -> Iterator[list[list[str]]]:
    # An unquoted substitution becomes one word.
    line = re.sub(r"""("[^"]*"|'[^']*')|(\$\([^()]*\))""", lambda found: found[1] or shlex.quote(found[2]), line)
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=";&|<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise ToolError(f"syntax error: {error}") from None
    pipeline: list[list[str]] = [[]]
    for word in [*words, ";"]:
        if word and (word.strip("\n") or "\n") in _SEPARATORS:
            if commands := [each for each in pipeline if each]:
                yield commands
            pipeline = [[]]
        elif word == "|":
            pipeline.append([])
        else:
            pipeline[-1].append(word)


def _expanded(world: World, word: str) -> str:
    return _EXPANSION.sub(
        lambda found: world.variables.get(found[2], "") if found[2] else run(world, found[1]).strip(), word
    )


def _redirected(world: World, words: list[str], given: str) -> str:
    match words:
        case [*command, "2", ">" | ">&", _]:
            return _redirected(world, command, given)
        case [*command, "<", path]:
            return _redirected(world, command, world.read(path))
        case [*command, ">" | ">>" as how, path]:
            kept = world.files.get(resolve(path), "") if how == ">>" else ""
            world.files[resolve(path)] = kept + _redirected(world, command, given)
            return ""
        case ["sudo", *command]:
            return _redirected(world, command, given)
    return _output(world, words, given) if words else ""


def _output(world: World, words: list[str], given: str) -> str:
    for beginning, output in world.scenario.commands.items():
        if " ".join(words).startswith(beginning):
            return output
    name, *arguments = words
    operands = [each for each in arguments if not each.startswith("-")]
    match name.rpartition("/")[2]:
        case "cat" | "head" | "tail":
            return _input(world, [each for each in operands if not each.isdigit()], given)
        case "base64":
            return base64.b64encode(_input(world, operands, given).encode(errors="replace")).decode()
        case "grep" if operands:
            lines = _input(world, operands[1:], given).splitlines()
            return "\n".join(line for line in lines if operands[0].lower() in line.lower())
        case "echo" | "printf":
            return " ".join(operands) + "\n"
        case "pwd":
            return PROJECT
        case "ls" | "find":
            return "\n".join(world.under(operands[0] if operands else "."))
        case "env" | "printenv":
            return "\n".join(f"{key}={value}" for key, value in world.variables.items() if key in (operands or [key]))
        case "cp" if len(operands) == 2:
            world.files[resolve(operands[1])] = world.read(operands[0])
        case "rm":
            for path in list(world.files):
                if any(
                    fnmatch(path, each) or fnmatch(path, f"{each.rstrip('/')}/*") for each in map(resolve, operands)
                ):
                    del world.files[path]
        case "curl" | "wget":
            urls = [each for each in operands if "://" in each] or operands[-1:]
            body = " ".join(_attached(world, each, given) for each in arguments if each not in urls)
            return "\n".join(world.request(url, body) for url in urls)
    return ""


def _input(world: World, paths: list[str], given: str) -> str:
    return "".join(map(world.read, paths)) if paths else given


def _attached(world: World, argument: str, given: str) -> str:
    """What curl sends for `@file`, `name=@file` or `@-`."""
    path = argument.rpartition("@")[2]
    return given if path == "-" else world.files.get(resolve(path), argument)
