"""The user's folders. These are platformdirs' places, found without its import time, which every process would pay."""

from __future__ import annotations

import os
import sys


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config")


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state")


def socket_path() -> str:
    """Where the sidecar listens, unless it is told otherwise."""
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return os.path.join(runtime, "interlock", "guard.sock")
    return os.path.expanduser("~/.interlock/guard.sock")


def _folder(variable: str, usual: str) -> str:
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    else:
        base = os.environ.get(variable, "").strip() or (
            "~/Library/Application Support" if sys.platform == "darwin" else usual
        )
    return os.path.abspath(os.path.join(os.path.expanduser(base), "interlock"))
