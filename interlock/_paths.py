"""The user's folders, and how a change to a file is noticed."""

import os

import platformdirs


def config_folder() -> str:
    return os.path.abspath(platformdirs.user_config_dir("interlock", appauthor=False))


def state_folder() -> str:
    return os.path.abspath(platformdirs.user_state_dir("interlock", appauthor=False))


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
