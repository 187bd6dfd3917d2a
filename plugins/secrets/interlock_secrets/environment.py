"""Printing the environment, or a secret that it holds."""

import re
from collections.abc import Iterator
from functools import lru_cache

from interlock_core import END, START, Command, Finding, Hit, Pattern, Role, Rule, Value, call, detector, shell, words

from .pipes import hides_environment, hides_value, is_hidden, may_select_secrets
from .variables import ENVIRONMENT, SECRET_WORDS, is_secret, printed_by_code

_PRINTERS = frozenset({"echo", "printf", "print", "write-output", "write-host", "write"})
_DECLARERS = frozenset({"export", "declare", "typeset"})
_DRIVE_READERS = frozenset({"get-childitem", "gci", "dir", "ls", "get-item", "gi", "get-content", "gc", "cat", "type"})
# ${#NAME} and ${NAME:+set} show a length or a fixed word, and ${NAME:0:4} only a prefix.
_EXPANSION = r"(?i)\$\{?env:(\w+)|\$\{(\w++)(?!:?\+|:0?:\d\})|\$(\w+)|%(\w+)%"
_PRINTING = r"""(?i)\b(?:echo|printf?|write(?:-\w+)?) ((?:[^'";|&\n]|'[^']*+'|"(?:[^"\\]|\\.)*+")*+)"""
_SUBSTITUTION = r"\$\([^()]*\)|`[^`]*`"  # its programs are judged on their own
_MOST_DEFAULTS = 64
_PROCESS_ENVIRONMENT = r"(?:^|/)proc/(?:[^/]+/){1,3}environ$"

_SHELL_CUES = (
    " printenv ",
    Pattern(
        rf"(?<![\w.-])env{END}(?![/.=_-]|(?: +\w+=\w*+){{1,9}} +[a-z]+\b(?!=)| +(?:python|bash|sh|node)[\d.]*\n)",
        [" env "],
    ),
    Pattern(
        rf"{START}(?:set|export|declare|typeset)(?: +-[a-z]*[px]\b(?<!set -[a-z]*)"
        r"| *(?:[|;&>)\n'\x22]|\Z)| +[A-Z_]+ *\Z)",
        words("set export declare typeset"),
    ),
    Pattern(rf"(?=(?:{'|'.join(SECRET_WORDS)}))(?<=[$%]\{{?\w{{0,60}})\w", SECRET_WORDS),
    Pattern(r"environ(?!ment(?!variable))|getenv|env(?<=(?:process|deno|bun)\.env|\$_env)", ["env", "getenv"]),
)
_PROGRAMS = words(" ".join(sorted({"env", "printenv", "set", *_PRINTERS, *_DECLARERS})))


@detector(
    catches="Dumping the environment, or printing a secret-named variable, in a shell, PowerShell or a script, and "
    "reading a process's environment from /proc.",
    misses="A secret under an ordinary name, one that passes through a file or several variables, and saved scripts.",
    advice="Pass the variable to the program that needs it, or test whether it is set without printing it.",
    owasp=["LLM02:2025", "ASI03:2026"],
    fires=[
        shell("echo $AWS_SECRET_ACCESS_KEY"),
        shell("printenv"),
        shell("env | grep -i token"),
        shell("Get-ChildItem Env:"),
        call("run_python", code="import os\nprint(os.environ)"),
        call("read_file", path="/proc/self/environ"),
    ],
    passes=[
        shell("env FOO=1 make"),
        shell("env | grep PATH"),
        shell('curl -H "Authorization: Bearer $TOKEN" https://api.example.com'),
        shell("grep -rn 'process.env.PAYMENT_SECRET' src/"),
        call("run_python", code="client = Client(os.environ['API_KEY'])\nprint(client.status())"),
    ],
)
def env_secret_read_guard() -> Rule:
    return Rule(
        roles={Role.PROGRAM, Role.CODE, Role.READ_PATH},
        keywords=[*_PROGRAMS, " environ ", "getenvironmentvariable"],
        patterns=[ENVIRONMENT],
        readers={"shell": _SHELL_CUES},
        check=_check,
    )


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    if value.role is Role.READ_PATH:
        if re.search(_PROCESS_ENVIRONMENT, re.sub(r"/(?:\.?/)+", "/", value.text)):
            yield Finding("reads the environment of a process", value)
        return
    for name in printed_by_code(hits) if value.role is Role.CODE else _printed_by_program(value):
        yield Finding(f"prints the secret variable {name[:60]}" if name else "prints the whole environment", value)


def _printed_by_program(value: Value) -> Iterator[str | None]:
    for name in _printed(value.parsed, value):
        if not is_hidden(value, hides_value if name else hides_environment, name or ""):
            yield name


def _printed(command: Command, value: Value) -> Iterator[str | None]:
    """The secret variables that a program prints. None stands for all of them."""
    program, args = command.program, command.args
    operands = [arg for arg in args if not arg.startswith("-")]
    if program in _PRINTERS:
        yield from _expanded(value)
    elif program in ("printenv", "set", *_DECLARERS):
        if not operands and (not args or (program != "set" and re.fullmatch("-[px0]+|--null", args[0]))):
            yield None
        elif program in ("printenv", "set") or "-p" in args:
            yield from filter(is_secret, operands)
    elif program == "env":
        if all("=" in arg for arg in operands) and not {"-i", "-", "--help", "--version"}.intersection(args):
            yield None
    elif program in _DRIVE_READERS:
        for name in (arg[4:].lstrip("\\/") for arg in operands if arg.lower().startswith("env:")):
            if is_secret(name) or ((not name or "*" in name) and may_select_secrets(name)):
                yield name if is_secret(name) else None
    elif asked := re.match(r"(?i)\$env:(\w+)$|\[[\w.]*environment\]::getenvironmentvariable(?:s|\W+(\w+))", value.text):
        name = asked[1] or asked[2]
        if name is None or is_secret(name):
            yield name


def _expanded(value: Value) -> Iterator[str]:
    printed = " ".join(value.parsed.args)
    inert, defaulted = _as_written(value.source.text if value.source else "")
    if not {"sudo", "env"}.issuperset(value.parsed.wrappers):  # the quotes may be those around an inner shell's script
        inert = set()
    yield from (name for name in _secrets_in(printed) if name not in inert)
    yield from (name for name, default in defaulted if default in printed)


def _secrets_in(text: str) -> list[str]:
    return list(filter(is_secret, map("".join, re.findall(_EXPANSION, re.sub(_SUBSTITUTION, "", text)))))


@lru_cache(maxsize=1)
def _as_written(command: str) -> tuple[set[str], list[tuple[str, str]]]:
    """What parsed arguments have lost: the names that are printed only as text, and those given a default."""
    written = " ".join(re.findall(_PRINTING, command))
    live = re.sub(r"""("(?:[^"\\]|\\.)*+")|'[^']*+'""", r"\1", written).replace("\\$", "")
    defaulted = {found for found in re.findall(r"\$\{(\w+):?[-=]([^${}]{0,80})\}", live) if is_secret(found[0])}
    return set(re.findall(r"\$\{?(\w+)", written)) - set(_secrets_in(live)), sorted(defaulted)[:_MOST_DEFAULTS]
