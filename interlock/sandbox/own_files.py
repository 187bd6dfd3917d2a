"""Where Interlock keeps what a sandboxed command must not reach."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field

import interlock_core

from .._paths import config_folder, state_folder
from ..hooks.launcher import socket_path
from ..runtime import installation
from ..runtime.installation import Engine

# Other processes of this user may run without the XDG variables.
_USUAL = ("~/.config/interlock", "~/.local/state/interlock", "~/.interlock")
# Whoever changes these runs unconfined at the next launch, and a project often holds its virtual environment.
_CODE = (
    sys.prefix,
    sys.base_prefix,
    os.path.dirname(os.path.dirname(__file__)),
    os.path.dirname(interlock_core.__file__),
)


@dataclass
class OwnFiles:
    folders: set[str] = field(default_factory=set)  # hidden
    files: set[str] = field(default_factory=set)  # hidden, with the files named after them: journals, rotated logs
    read_only: set[str] = field(default_factory=set)  # even inside a writable folder, unless granted by name


def own_files(given: Engine | None) -> OwnFiles:
    """The default places, and those of the installed policy and the given one."""
    installed = installation.installed
    own = OwnFiles({config_folder(), state_folder(), os.path.dirname(socket_path()), *map(os.path.expanduser, _USUAL)})
    own.read_only.update(_CODE)
    holders: list[object] = [installed.audit]
    for engine in filter(None, (installed.engine, given)):
        controls = getattr(engine, "controls", None) or installed.controls
        own.folders.add(controls.keyring.folder)
        own.files.update(filter(None, [controls.audit_path]))
        own.read_only.update(getattr(engine, "files", ()))
        holders += engine, getattr(getattr(engine, "setup", None), "store", None)  # a remote engine's path: its socket
    own.files.update(os.path.abspath(path) for each in holders if (path := getattr(each, "path", None)))
    return own
