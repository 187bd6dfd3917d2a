"""What a command prints, where its command line alone settles that."""

from __future__ import annotations

import base64
import contextlib
import re
from collections.abc import Sequence

from interlock_core import Options

from .invocation import Invocation, Parameters, names

SOME_FILES = "{}"  # the name given to files that find chooses by age, size or owner
_FEW_FILES = "{match}"
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|(0?[0-7]{1,3})|([ntr\\'\"]))")
_CONVERSION = re.compile(r"%[-\d.]{0,8}[sbdq]")
_NAME_TESTS = names("-name -iname -path -ipath -wholename")
_NARROW_TESTS = names("-empty -inum -samefile -regex -iregex -lname -xtype -links -nouser -nogroup")
_BROAD_TESTS = re.compile(r"-(?:[acm](?:time|min)|[ac]?newer\w*|size|user|group|[ug]id|perm|not)|!").fullmatch
_MAX_FOUND = 256


def decode_escapes(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[4]:
            return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[4], escape[4])
        return chr(int(escape[3], 8) if escape[3] else int(escape[1] or escape[2], 16))

    return _ESCAPE.sub(character, text) if "\\" in text else text


def decode_base64(text: str, encoding: str = "utf-8") -> str | None:
    with contextlib.suppress(ValueError):
        return base64.b64decode(text + "==").decode(encoding, "replace")
    return None


def printed(commands: Sequence[Invocation]) -> str | None:
    known = [command.output for command in commands if command.output is not None]
    return "".join(known) if known else None


def output_of(command: Invocation) -> str | None:
    args, given = command.args, command.given
    match command.program:
        case "echo" | "write-output":
            flags = next((at for at, arg in enumerate(args) if arg[:1] != "-" or arg.strip("-neE")), len(args))
            text = " ".join(args[flags:])
            return (text if text[1:3] == ":\\" else decode_escapes(text)) + "\n"
        case "printf" if args:
            return _printf(*(args[1:] if args[0] == "--" and args[1:] else args))
        case "find":
            return "\n".join(found_by(args)) + "\n"
        case "get-childitem" | "gci" | "dir" | "get-item" | "gi":
            listing = Parameters(args, "-path -literalpath -filter -include -exclude -depth")
            folders, pattern = listing.values("-path -literalpath"), listing.values("-filter -include")
            pattern += listing.operands[not folders :]
            return "\n".join(f"{folder}/{(pattern or '*')[0]}" for folder in folders or listing.operands[:1] or ".")
        case "pwd":
            return command.cwd or None
        case "which" | "realpath" | "readlink" if args:
            return args[-1]
        case _ if given is None:
            return None
        case "" | "cat" | "tee" | "sort" | "uniq":
            return given
        case "base64" | "openssl" if Options(args).has("-d -D --decode"):
            return decode_base64(given)
        case "xxd" if Options(args).has("-r"):
            with contextlib.suppress(ValueError):
                return bytes.fromhex(given).decode(errors="replace")
        case "rev":
            return "\n".join(line[::-1] for line in given.split("\n"))
    return None


def _printf(template: str, *values: str) -> str:
    first, *pieces = _CONVERSION.split(template)
    if not pieces:
        return decode_escapes(first)
    if len(values) > len(pieces) and len(template) > _MAX_FOUND:  # repeating it would square the text
        return decode_escapes("\n".join([template, *values]))
    slots = range(max(len(values), 1) + -max(len(values), 1) % len(pieces))
    filled = (first * (at % len(pieces) == 0) + "".join(values[at : at + 1]) + pieces[at % len(pieces)] for at in slots)
    return decode_escapes("".join(filled))


def found_by(args: Sequence[str]) -> list[str]:
    """Globs for what find selects: each starting folder, followed by the name that it looks for."""
    args = args[next((at for at, arg in enumerate(args) if arg not in ("-H", "-L", "-P", "-E", "-x")), 0) :]
    count = next((at for at, arg in enumerate(args) if arg[:1] in "-(!"), len(args))
    tests = args[count : next((at for at, arg in enumerate(args) if arg.startswith(("-exec", "-ok"))), None)]
    wanted = [
        tests[at + 1].lstrip("/")
        for at in range(len(tests) - 1)
        if tests[at] in _NAME_TESTS and tests[at - 1] not in ("!", "-not") and "-prune" not in tests[at + 2 : at + 3]
    ]
    if not wanted:
        narrow = not _NARROW_TESTS.isdisjoint(tests) or "l" in tests
        wanted = [_FEW_FILES if narrow else SOME_FILES if any(map(_BROAD_TESTS, tests)) else "*"]
    elif len(wanted) * count > _MAX_FOUND:
        wanted = ["*"]
    return [f"{folder.rstrip('/')}/{name}" for folder in args[:count] or "." for name in wanted]
