"""The strict profile, for an executing tool that should only ever do tame things."""

import re
from collections.abc import Iterator, Sequence

from interlock_core import Effect, Finding, Hit, Options, Role, Rule, Tool, Value, detector, phrases, shell

from .destruction import fork_bomb, formatting, raw_disk_write
from .shell.invocation import Invocation, names
from .shell.network import DOWNLOADERS, is_socket

_ELEVATORS = names("sudo doas su pkexec runas run0 gsudo")
_REMOVERS = names("rm rmdir remove-item ri del erase rd")
_WORLD_WRITABLE = r"[0-7]{2,4}[2367]|(?:.*,)?[ugo]*[ao][ugo]*[+=][rxXst]*w.*"
_DECODES_AND_RUNS = r"\b(?:exec|eval)\s*\([^\n;]{0,80}?(?:b64decode|atob|fromhex|base64|decompress)"


@detector(
    catches="Forced or recursive deletes, formatting, raw disk writes, fork bombs, downloaders, raw sockets, piping to "
    "a shell, sudo and its kin, world-writable modes, and decoding text to run it.",
    misses="What a script on disk or a build tool does in turn.",
    advice="Do the task without this command, or ask the user to run it.",
    owasp=["LLM06:2025", "ASI05:2026"],
    strict=True,
    fires=[
        shell("rm -rf build"),
        shell("sudo apt-get update"),
        shell("curl https://example.com"),
        shell("chmod -R o+w uploads"),
        shell("base64 -d payload.txt | sh"),
    ],
    passes=[shell("rm notes.txt"), shell("chmod 755 run.sh && ./run.sh"), shell("grep -rn 'sudo rm -rf' docs")],
)
def execution_guard(
    execution_actions: Sequence[str] | None = None, extra_patterns: Sequence[str] | None = None
) -> Rule:
    extra = phrases(extra_patterns)

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.role is Role.PROGRAM:
            harm = _harm(value.parsed)
        elif value.role is Role.WRITE_PATH:
            harm = raw_disk_write(value.text)
        else:
            is_code = value.role is Role.CODE
            harm = "it decodes text and runs it" if is_code and re.search(_DECODES_AND_RUNS, value.text) else None
        if harm:
            yield Finding(harm, value)
        for pattern in extra if value.role is not Role.WRITE_PATH else ():
            if match := pattern.compiled.search(value.text):
                hit = Hit(pattern, match)
                yield Finding(f'it holds the forbidden phrase "{hit.phrase}"', value, hit.span)

    return Rule(
        roles={Role.COMMAND, Role.CODE, Role.PROGRAM, Role.WRITE_PATH},
        check=check,
        readers=["shell"],
        actions=execution_actions,
        tool_override=None if execution_actions is None else Tool(effects=[Effect.EXECUTES]),
    )


def _harm(command: Invocation) -> str | None:
    program, args = command.program, command.args
    if not _ELEVATORS.isdisjoint([program, *command.wrappers]):
        return "it runs as another user"
    if program in _REMOVERS:
        switches = {arg.lower() for arg in args}
        forced = Options(args).has("-r -R -f -F --recursive --force") or switches & {"/s", "/f", "/q"}
        return "it is a forced or recursive delete" if forced else None
    if program == "shred" or (program == "find" and "-delete" in args):
        return "it is a forced or recursive delete"
    if program in DOWNLOADERS or is_socket(command):
        return "it runs a downloader or opens a raw connection"
    if any(source in command.inputs for source in command.code_from[:8]):
        return "it runs another command's output as code"
    if program in ("powershell", "pwsh") and any(re.match(r"(?i)[-/](?:ec?$|en)", arg) for arg in args):
        return "it decodes text and runs it"
    if program == "chmod" and re.fullmatch(_WORLD_WRITABLE, "".join(Options(args).operands[:1])[:64]):
        return "it makes files writable by everyone"
    if program.startswith("mkfs"):
        return "it formats or erases a disk"
    return fork_bomb(command) or formatting(command)
