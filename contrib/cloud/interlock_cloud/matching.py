"""Rules made from a table of what each program must not be told."""

import re
from collections.abc import Iterator, Mapping, Sequence

from interlock_core import Command, Finding, Hit, Role, Rule, Value, words

# What it amounts to, and patterns that must all be found in the arguments, joined by spaces and in lower case.
Risk = tuple[str, Sequence[str]]

_ALIASES = {"oc": "kubectl", "podman": "docker", "nerdctl": "docker"}
_REHEARSAL = r"(?:^| )(?:--help|help$|--dry-?run(?![= ]none)|--generate-cli-skeleton)"


def table_rule(risks: Mapping[str, Sequence[Risk]], cues: Sequence[str]) -> Rule:
    """`cues` are words that each risky command holds, so that no other command is parsed."""

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        command: Command = value.parsed
        if table := risks.get(_ALIASES.get(command.program, command.program)):
            line = " ".join(re.sub(r"^(--?[\w-]+)=", r"\1 ", arg) for arg in command.args).lower()
            if not re.search(_REHEARSAL, line):
                for what, patterns in table:
                    if all(re.search(pattern, line) for pattern in patterns):
                        yield Finding(what, value)

    return Rule(
        roles={Role.PROGRAM}, keywords=words(" ".join([*risks, *_ALIASES])), check=check, readers={"shell": cues}
    )
