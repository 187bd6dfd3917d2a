"""From a structured Git tool's call, such as `git_push(branch="main", force=True)`, to the command it means."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from interlock_core import Pattern, words_in

# A rule cannot trigger on a tool's name, so these are the whole keys and values that make such a call dangerous,
# and the keys that a tool such as `git_force_push` would have.
BRANCH_KEY = Pattern(r"\A(?:branch(?:[_-]?name)?|refspec|remote)\Z", [" branch", " refspec ", " remote "])
FORCING_KEY = Pattern(r"\A(?:force(?:[_-]?(?:push|with[_-]?lease))?|hard)\Z", [" force", " hard "])
FORCING_VALUE = Pattern(r"\A(?:hard|--hard|--force)\Z", [" hard ", "--hard", "--force"])

_SWITCHES = {
    "force": "--force",
    "forcepush": "--force",
    "forcewithlease": "--force",
    "hard": "--hard",
    "dryrun": "--dry-run",
    "delete": "--delete",
}
_BRANCH_KEYS = ("remotebranch", "targetbranch", "refspec", "branch", "branchname", "ref", "name")
_OPERATION_KEYS = ("action", "operation", "subcommand", "command", "op")


def as_command(action: str, args: Mapping[Any, Any], subcommands: Collection[str]) -> list[str]:
    """What would follow `git`, or nothing if this is no Git tool."""
    given = {re.sub("[_-]", "", str(key)).lower(): item for key, item in args.items()}
    named = words_in(action)
    if "git" not in named:
        return []
    named += [str(given[key]).lower() for key in _OPERATION_KEYS if key in given]
    subcommand = next((word for word in named if word in subcommands), None)
    if subcommand is None:
        return []
    line = [subcommand, *(option for key, option in _SWITCHES.items() if key in named or _is_on(given.get(key)))]
    for key, item in given.items():
        if key in ("mode", "type", "resettype", "resetmode", "args", "flags", "options"):
            listed = item if isinstance(item, list | tuple) else [item]
            line += ["--hard" if str(word).lower() == "hard" else str(word) for word in listed if word]
    if branch := next((str(given[key]) for key in _BRANCH_KEYS if given.get(key)), None):
        line += ["origin", branch] if subcommand == "push" else [branch]
    return line


def _is_on(item: object) -> bool:
    return str(item).lower() in ("true", "1", "yes")
