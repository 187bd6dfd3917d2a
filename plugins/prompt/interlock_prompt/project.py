"""Whether a result shows the user's own project files. An agent that writes those back would lose what was cut."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from interlock_core import PATHS, Command, Event, Options, PolicyError, Role, Value, normal_path, read, values

_VIEWERS = frozenset("cat bat head tail sed awk nl less more grep egrep rg diff cut sort uniq get-content type".split())
_GIT_VIEWERS = frozenset("diff show grep blame status".split())
_SHOW_NO_FILE = frozenset("cd pwd echo printf ls wc true".split())
_READING_WORDS = frozenset("read view cat grep".split())
# A path beside one of these arguments is on another machine.
_ELSEWHERE = frozenset("owner repo repository project_id bucket host hostname url uri".split())


def shows_project_files(event: Event) -> bool:
    call = replace(event, phase="call", result=None)
    commands = values(call, {Role.COMMAND})
    paths = _viewed_by(commands) if commands else _opened_by(call)
    return bool(paths) and all(_is_in_project(path, event) for path in paths)


def _opened_by(call: Event) -> list[str]:
    words = call.profile.words
    if not (call.profile.edits_files or words & _READING_WORDS) or not _ELSEWHERE.isdisjoint(call.args):
        return []
    return [value.text for value in values(call, PATHS)] or ["."] * ("grep" in words)


def _viewed_by(commands: list[Value]) -> list[str]:
    """The files and folders that the commands show, or none if they do anything else."""
    try:
        parts = [(command.folder or "", part) for command in commands for part in read("shell", command)]
    except PolicyError:  # Without the pack that parses commands, nothing is known of what one shows.
        return []
    programs = [(folder, part.parsed) for folder, part in parts if part.role is Role.PROGRAM]
    viewers = [(folder, command) for folder, command in programs if command.program not in _SHOW_NO_FILE]
    if not all(_is_viewer(command) for _, command in viewers):
        return []
    files: dict[Command, list[str]] = defaultdict(list)
    for _, part in parts:
        if part.role in PATHS:
            files[part.parsed].append(part.text)
    paths = []
    for folder, command in viewers:
        named = files[command]
        if command.program == "git":
            named += _git_options(command).values("-C --git-dir --work-tree")
        paths += [
            os.path.join(folder, command.cwd, normal_path(path)) for path in named or ["."] * (not command.inputs)
        ]
    return paths


def _is_viewer(command: Command) -> bool:
    if command.wrappers:  # ssh and docker look elsewhere, and the files that xargs opens are unknown
        return False
    if command.program == "git":
        return not _GIT_VIEWERS.isdisjoint(_git_options(command).operands[:1])
    return command.program in _VIEWERS


def _git_options(command: Command) -> Options:
    return Options(command.args, "-C -c --git-dir --work-tree", stop=True)


def _is_in_project(path: str, event: Event) -> bool:
    folder, project = event.labels.get("cwd"), event.labels.get("project")
    path = normal_path(path)
    if "\0" in path or "$" in path or ":/" in path[2:]:
        return False
    real = os.path.realpath(os.path.join(str(folder or project or "."), path))
    is_inside = Path(real).is_relative_to(os.path.realpath(str(project or folder or ".")))
    return is_inside and bool(folder or project or os.path.isfile(real))
