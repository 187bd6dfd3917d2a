"""What a package manager's command installs, and from where."""

import re
from typing import NamedTuple

from interlock_core import Command, Options, words

_ECOSYSTEMS = {
    "python": "pip uv uvx pipx poetry pdm pipenv",
    "node": "npm npx pnpm yarn bun bunx",
    "rust": "cargo",
    "ruby": "gem",
}
_BY_PROGRAM = {program: ecosystem for ecosystem, programs in _ECOSYSTEMS.items() for program in programs.split()}
_RUNNERS = ("uvx", "npx", "bunx")
_VERBS = ("install", "i", "add", "download", "dlx")
_INDEXES = "-i --index-url --extra-index-url --index --default-index -f --find-links --registry --source --git"
_VALUED = f"""{_INDEXES} -r --requirement -c --constraint -t --target --prefix --python --group -G --features -F
    --version --path --extra --extras -E --filter -w --workspace --tag --platform --with --from"""

CUES = (*words("install add download dlx uvx npx bunx"), " npm i ", " pnpm i ", " bun i ", "registry", "index-url")


class Install(NamedTuple):
    ecosystem: str
    packages: list[str]
    indexes: list[str]


def install_of(command: Command) -> Install | None:
    program, args = command.program.rstrip("0123456789."), command.args
    if program in ("python", "py") and args[:1] == ["-m"] and args[1:]:
        program, args = args[1], args[2:]
    ecosystem = _BY_PROGRAM.get(program)
    if runner := next((name for name in command.wrappers[-1:] if name in _RUNNERS), None):
        return Install(_BY_PROGRAM[runner], [command.program], [])
    if ecosystem is None:
        return None
    options = Options(
        args, _VALUED if ecosystem == "python" else _VALUED.replace("-i ", "").replace("-f ", "").replace("-E ", "")
    )
    operands, indexes = options.operands, options.values(_INDEXES)
    if program in _RUNNERS:
        return Install(ecosystem, operands[:1], indexes)
    if "set" in operands[:2] and any(re.search("registry|index-url", each) for each in operands):
        return Install(ecosystem, [], [each.rpartition("=")[2] for each in operands if "://" in each])
    verb = next((at for at, operand in enumerate(operands[:2]) if operand in _VERBS), None)
    return (
        None if verb is None else Install(ecosystem, [*operands[verb + 1 :], *options.values("--with --from")], indexes)
    )
