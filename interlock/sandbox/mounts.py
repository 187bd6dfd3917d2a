"""A view, as bubblewrap's mounts."""

from __future__ import annotations

import os

from .errors import IsolationUnavailable
from .view import View, ancestors, named_after

PRIVATE = ("/proc", "/dev", "/tmp")

_BINDS = {"read": "--ro-bind", "write": "--bind"}

Mounts = dict[str, list[str]]  # by mount point, the options that come before it


def mount_options(view: View, scratch_bytes: int | None) -> list[str]:
    scratch = [*(["--size", str(scratch_bytes)] if scratch_bytes else []), "--tmpfs"]
    mounts: Mounts = {"/proc": ["--proc"], "/dev": ["--dev"], "/dev/shm": scratch, "/tmp": scratch}
    mounts |= {path: [_BINDS[access], path] for path, access in view.grants.items() if access in _BINDS}
    mounts |= {link: ["--symlink", to] for link, to in view.links.items() if _is_missing(view, link)}
    folders = {os.path.dirname(file) for file in view.hidden_files}
    emptied = [folder for folder in [*sorted(folders), *view.hidden_folders] if _exists(view, folder)]

    # A mount point cannot be renamed. Otherwise the command could move a folder aside and put its own in its place.
    for path in *emptied, *view.grants:
        for folder in ancestors(os.path.dirname(path)):
            if view.access(folder) == "write":
                mounts.setdefault(folder, ["--bind", folder])
    for folder in folders.intersection(emptied):
        mounts = _all_but_hidden(view, folder) | mounts
    mounts |= {folder: ["--tmpfs"] for folder in emptied}

    # Root needs no capability to write the kernel's settings in /proc.
    sealed = ["/proc", "/dev", *emptied, *([] if "/" in view.grants else ["/"])]
    options = [word for path in sorted(mounts) for word in (*mounts[path], path)]
    return options + [word for path in sealed for word in ("--remount-ro", path)]


def _is_missing(view: View, link: str) -> bool:
    return not (view.access(link) or link.startswith(("/proc/", "/dev/")))


def _exists(view: View, folder: str) -> bool:
    """Only what exists can be covered, so a folder that Interlock would make later is made now."""
    try:
        for each in reversed(list(ancestors(folder))):
            if not os.path.isdir(each):
                os.makedirs(each, 0o700, exist_ok=True)
    except OSError as error:
        if view.access(folder) == "write":
            raise IsolationUnavailable(
                f"Interlock's {folder} cannot be hidden: {error.strerror}", "bubblewrap"
            ) from None
        return False
    return True


def _all_but_hidden(view: View, folder: str) -> Mounts:
    """Journals and rotated logs come and go, so their folder is replaced by a list of its other entries."""
    if view.grants.get(folder) == "write":
        file = next(each for each in view.hidden_files if os.path.dirname(each) == folder)
        raise IsolationUnavailable(
            f"{folder} cannot be granted for writing while Interlock's {os.path.basename(file)} lies directly in it; "
            "keep that in another folder",
            "bubblewrap",
        )
    related, bind = tuple(named_after(view.hidden_files)), _BINDS[view.access(folder) or "read"]
    with os.scandir(folder) as entries:
        return {
            entry.path: ["--symlink", os.readlink(entry)] if entry.is_symlink() else [f"{bind}-try", entry.path]
            for entry in entries
            if entry.path not in view.hidden_files and not entry.path.startswith(related)
        }
