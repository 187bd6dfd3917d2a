"""Where Interlock keeps what a sandboxed command must not reach."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from .. import process
from ..folders import config_folder, state_folder
from ..hooks.launcher import socket_path
from ..process import Engine

# Other processes of this user may run without the XDG variables.
_USUAL = ("~/.config/interlock", "~/.local/state/interlock", "~/.interlock")


@dataclass
class OwnFiles:
    folders: set[str] = field(default_factory=set)  # hidden
    files: set[str] = field(default_factory=set)  # hidden, with the files named after them: journals, rotated logs
    policies: set[str] = field(default_factory=set)  # never writable


def own_files(given: Engine | None) -> OwnFiles:
    """The default places, and those of the installed policy and the given one."""
    installed = process.installed
    own = OwnFiles({config_folder(), state_folder(), os.path.dirname(socket_path()), *map(os.path.expanduser, _USUAL)})
    holders: list[object] = [installed.audit]
    for engine in filter(None, (installed.engine, given)):
        oversight = getattr(engine, "oversight", None) or installed.oversight
        own.folders.add(oversight.keyring.folder)
        own.files.update(filter(None, [oversight.audit_path]))
        own.policies.update(getattr(engine, "sources", None) or filter(None, [oversight._policy]))
        holders += engine, getattr(getattr(engine, "setup", None), "store", None)  # a remote engine's path: its socket
    own.files.update(os.path.abspath(path) for each in holders if (path := getattr(each, "path", None)))
    return own
