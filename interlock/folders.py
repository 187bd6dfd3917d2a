"""The user's folders. These are platformdirs' places, found without its import time, which every process would pay."""

from __future__ import annotations

import os
import sys


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state")


def state_path() -> str:
    """The state file of the proxy and the hooks, unless a policy names one."""
    return os.path.join(state_folder(), "state.db")


def stamp(path: str) -> list[int] | None:
    """What the system changes whenever anyone writes or replaces the file. It tells when to check everything again."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _folder(variable: str, usual: str) -> str:
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    else:
        base = os.environ.get(variable, "").strip() or (
            "~/Library/Application Support" if sys.platform == "darwin" else usual
        )
    return os.path.abspath(os.path.join(os.path.expanduser(base), "interlock"))
