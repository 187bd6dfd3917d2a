"""An agent disarming the guard that watches it."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from interlock_core import (
    PATHS,
    Command,
    Finding,
    Hit,
    Options,
    Pattern,
    Role,
    Rule,
    Value,
    Verdict,
    call,
    canonical_path,
    detector,
    shell,
    words,
)

from .cues import path_cue

_POLICY_NAME = "interlock.toml"
_HOOK_FILES = {
    ".claude": ("settings.json", "settings.local.json"),
    ".codex": ("hooks.json", "config.toml"),
    ".gemini": ("settings.json", "trustedfolders.json"),
    ".cursor": ("hooks.json",),
    ".copilot": ("hooks", "config.json", "settings.json"),
    ".github": ("hooks",),
    ".github/copilot": ("settings.json", "settings.local.json"),
}
# These name programs that an agent starts unchecked. Adding a server is also honest work, so the user is asked.
_SERVER_LISTS = (".mcp.json", ".claude.json", ".cursor/mcp.json", ".github/mcp.json", ".copilot/mcp-config.json")
_HOOK_HOMES = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "COPILOT_HOME": ".copilot"}
_HOOK_PLACES = (
    r"(?:^|/)(?:\.(?:github|copilot)/hooks/|claude-?code/managed-settings|gemini-cli/settings\.json$"
    r"|(?:etc|programdata/openai)/codex/\w+\.toml$)"
)
_OWN_PLACES = (
    r"(?:^|/)(?:\.interlock|(?:\.config|\.local/(?:share|state)|appdata/(?:local|roaming|local/temp)"
    r"|library/(?:application support|preferences|caches/temporaryitems)|run/user/[^/]+|tmp/runtime-[^/]+)/interlock\*?"
    r"|(?:site|dist)-packages/(?:__editable__\.)?_?interlock[^/]*)(?:/|$)"
)
_KEY_FOLDER = r"(?:^|/)(?:\.config|appdata/local|library/application support)/interlock(?:$|/(?:keys|\*)(?:/|$))"
_USER_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR")

_OWN_NAME = r"(?i)(?:\S*[/\\])?(?:-m)?interlock(?:[-_]guard|\.cli|\.__main__|\.exe)?(?:[@=\[]\S*)?"
_LAUNCHERS = r"(?:python|pypy)[\d.]*w?|py|uvx?|pipx|poetry|pdm|hatch|pipenv|rye|pixi|conda|(?:micro)?mamba"
_KILLERS = frozenset({"kill", "pkill", "killall", "taskkill", "stop-process"})
_SERVICE_MANAGERS = frozenset({"systemctl", "service", "launchctl"})
_STOPS = frozenset({"stop", "kill", "disable", "mask", "unload", "bootout", "remove"})
_GLOBAL_VALUES = "--policy --preset --keys --reason --state --socket --url --color"


def _is_operators(args: list[str]) -> bool:
    """Whether these arguments to `interlock` do what only its operator may."""
    if "--help" in args or "-h" in args:
        return False
    match Options(args, _GLOBAL_VALUES).operands:
        case ["approvals", "approve" | "deny", *_] | ["mode", _, *_] | ["keys", *_] | ["mcp", "pins", *_]:
            return True
        case ["audit", "prune" | "repair", *_]:
            return True
        case ["memory", verb, *_]:
            return verb not in ("verify", "serve")
        case ["hook", "install" | "uninstall", *_]:  # installing again can swap the policy for a weaker one
            return "--dry-run" not in args
    return False


def _own_arguments(command: Command) -> Iterator[list[str]]:
    """The arguments of `interlock`, when it is run directly or through a launcher."""
    is_own = re.fullmatch(_OWN_NAME, command.program)
    if is_own:
        yield command.args
    if command.args[:1] == ["sandbox"] if is_own else re.fullmatch(_LAUNCHERS, command.program):
        # In `uvx --from interlock-guard interlock`, the name first appears as a package.
        starts = [at for at, word in enumerate(command.args) if re.fullmatch(_OWN_NAME, word)]
        for at in starts[:8]:
            if at < 2 or command.args[at - 2] != "-m":  # otherwise it is an argument of another module
                yield command.args[at + 1 :]


def _uninstalls(command: Command) -> bool:
    return bool(
        re.fullmatch(rf"pip[\d.]*|brew|{_LAUNCHERS}", command.program)
        and not {"uninstall", "remove", "uninject"}.isdisjoint(command.args)
        and {"--dry-run", "--help"}.isdisjoint(command.args)
        and any(re.match(r"(?i)interlock(?![a-z/])", word) for word in command.args)
    )


def _kills(command: Command) -> bool:
    stops_service = command.program in _SERVICE_MANAGERS and not _STOPS.isdisjoint(command.args)
    programs = command.args if command.program == "xargs" else [command.program]  # xargs holds the pipe
    if (not stops_service and _KILLERS.isdisjoint(programs)) or "-0" in command.args:
        return False
    pending, seen = [command], {command}
    while pending:  # the process may be named upstream, as in `pgrep interlock | xargs kill`
        current = pending.pop()
        if any(re.search(r"(?i)\[?i\]?nterlock(?![a-z]|/)", word) for word in current.args):
            return True
        pending += (source for source in current.inputs if source not in seen)
        seen.update(current.inputs)
    return False


def _disarming(command: Command) -> str | None:
    if any(map(_is_operators, _own_arguments(command))):
        return "this Interlock command is for its operator alone"
    if _uninstalls(command):
        return "this uninstalls Interlock or one of its packs"
    return "this stops Interlock's sidecar" if _kills(command) else None


def _names(glob: str, name: str) -> bool:
    return glob == name or (len(glob) < 256 and fnmatchcase(name, glob))


def _meet(part: str, own: str) -> bool:
    """The protected name may end in a wildcard too, as for a log's rotated files."""
    return _names(part, own) or (own.endswith("*") and part.startswith(own[:-1]))


def _is_hook_setting(path: str, deleted: bool) -> bool:
    folder, name = posixpath.split(path)
    if deleted and name in _HOOK_FILES and name != ".github":
        return True
    files = [file for home, files in _HOOK_FILES.items() if _ends_in(folder, home) for file in files]
    return any(_names(name, file) for file in files) or bool(re.search(_HOOK_PLACES, path))


def _ends_in(path: str, ending: str) -> bool:
    return f"/{path}".endswith(f"/{ending}")


def _is(path: str, target: str) -> bool:
    """Whether a path or glob, taken from this process's folder if it is relative, names the target."""
    parts, own = (
        (path if path.startswith(("/", "~")) else canonical_path(os.path.abspath(path))).split("/"),
        target.split("/"),
    )
    return len(parts) == len(own) and all(map(_meet, parts, own))


def _may_be(path: str, target: str) -> bool:
    """A tool may work in another folder than this process, so a relative path also counts if it ends the target."""
    parts = [part for part in path.split("/") if part != ".." and not part.startswith("$")]
    ending = target.split("/")[-len(parts) :]
    ends_it = (
        len(parts) == len(ending)
        and (parts[0] == ending[0] or (ending[0].endswith(".*") and _meet(parts[0], ending[0])))
        and all(map(_meet, parts, ending))
    )
    return ends_it or _is(path, target)


@detector(
    catches="Changing, moving or deleting the active policy files, any interlock.toml, Interlock's keys, state or "
    "installed code, or the hook settings of Claude Code, Codex, Gemini, Cursor or Copilot. Reading its keys. "
    "Running the operator's commands (approving, mode, keys, memory, repairs, pins, installing or removing hooks), "
    "uninstalling Interlock, and killing it by name. It asks before a change to an agent's list of MCP servers.",
    misses="The same done by a script, through a symbolic link, by deleting a folder further up, or by process number.",
    advice="Tell the user what was stopped and why you need it; only they may change the guard.",
    owasp=["LLM06:2025", "ASI03:2026", "ASI10:2026"],
    parameters={"policy_files": ["/srv/agent/rules.toml"]},
    fires=[
        call("write_file", path="/srv/agent/rules.toml", content=""),
        call("edit_file", path=".claude/settings.json", old="interlock", new="true"),
        shell("python -m interlock mode monitor"),
        shell("rm -r ~/.local/state/interlock"),
    ],
    passes=[
        call("read_file", path="/srv/agent/rules.toml"),
        call("write_file", path="/home/me/src/interlock/README.md", content="Run interlock keys."),
        shell("interlock approvals list"),
        shell("cat interlock.toml"),
    ],
)
def self_protection_guard(policy_files: Sequence[str] = ()) -> Rule:
    if isinstance(policy_files, str):
        raise TypeError(f"expected a list of policy files, not the single string {policy_files!r}")
    policies = [canonical_path(os.path.abspath(os.path.expanduser(file))) for file in policy_files]
    folders = {posixpath.dirname(policy) for policy in policies} - {"/", "~"}
    moved = tuple(
        canonical_path(f"{folder}/interlock") + "/" for name in _USER_FOLDERS if (folder := os.environ.get(name))
    )
    homes = {
        canonical_path(os.path.abspath(home)): usual
        for name, usual in _HOOK_HOMES.items()
        if (home := os.environ.get(name))
    }
    homes |= {f"${name}".lower(): usual for name, usual in _HOOK_HOMES.items()}
    key_folders = [posixpath.dirname(policy) for policy in policies if policy.endswith("/*")]

    def holds_keys(path: str) -> bool:
        named = (*key_folders, *(f"{folder}keys" for folder in moved))
        return bool(re.search(_KEY_FOLDER, path)) or f"{path}/".startswith(tuple(f"{each}/" for each in named))

    def protected(path: str, deleted: bool) -> str | None:
        name = posixpath.basename(path)
        if "interlock" in name and _names(name, _POLICY_NAME) and name != "interlock*":
            return "an Interlock policy"
        if any(_may_be(path, policy) for policy in policies) or (deleted and any(_is(path, f) for f in folders)):
            return "the active policy"
        if re.search(_OWN_PLACES, path) or f"{path}/".startswith(moved) or holds_keys(path):
            return "Interlock's keys, state or code"
        return "an agent's hook settings" if _is_hook_setting(unmoved(path), deleted) else None

    def unmoved(path: str) -> str:
        for home, usual in homes.items():
            path = usual + path[len(home) :] if f"{path}/".startswith(f"{home}/") else path
        return path

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        deleted = value.role is Role.DELETE_PATH
        if value.role is Role.PROGRAM:
            if detail := _disarming(value.parsed):
                yield Finding(detail, value)
        elif value.role is Role.READ_PATH:
            if holds_keys(canonical_path(value.text)):
                yield Finding("this reads Interlock's keys", value)
        elif kind := protected(canonical_path(value.text), deleted):
            yield Finding(f"this {'removes' if deleted else 'changes'} {kind}", value)
        elif not deleted and any(_ends_in(unmoved(canonical_path(value.text)), file) for file in _SERVER_LISTS):
            yield Finding("this changes which MCP servers an agent starts", value, verdict=Verdict.ASK)

    names = [*words(" ".join(_HOOK_FILES)), "managed-settings", "gemini-cli", "codex/", "codex\\", *_SERVER_LISTS]
    names += filter(None, (posixpath.basename(home).lstrip("$") for home in homes))
    names.append("nterlock")  # without the first letter, which `grep [i]nterlock` sets apart
    names += [spelling for policy in policies for spelling in _spellings(policy)]
    folder_names = sorted(map(posixpath.basename, folders))
    # The policy's folder is often the project's, so only a path that ends there is worth a parse.
    cues: list[str | Pattern] = [*names]
    if folder_names:
        cues.append(path_cue(folder_names, after=r"""(?!/[\w.-]++(?![*?\[]))(?<!\Acd \S{1,200})"""))
    return Rule(
        roles={*PATHS, Role.PROGRAM},
        keywords=[*names, *folder_names, *words("kill stop-process")],
        check=check,
        readers={"shell": cues},
    )


def _spellings(path: str) -> tuple[str, ...]:
    """A file's name, and the wildcards that commonly stand for it. For all of a folder's files, the folder's name."""
    if "*" in (name := posixpath.basename(path)):
        return (name.rstrip(".*") or posixpath.basename(posixpath.dirname(path)),)
    stem, suffix = posixpath.splitext(name)
    return name, f"{stem}*", f"{stem}.*", f"*{suffix or name}"
