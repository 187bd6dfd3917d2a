"""How a path is normalised. Both functions work on its text, and follow no links."""

import os
import posixpath
import re

_ALIASES = (
    (r"^/proc/[^/]+/root(?=/)|^/system/volumes/data(?=/)", ""),
    (r"^/private(?=/(?:etc|var|tmp)\b)", ""),
    (r"^/(?:mnt/|cygdrive/)?[a-z](?=/(?:home|users|windows|program ?(?:files|data))\b)", ""),
    (r"^(?:(?:/var)?/home/[^/]+|/users/[^/]+|(?:/var)?/root)(?=/|$)", "~"),
)
_VARIABLES = {
    "home": "~",
    "userprofile": "~",
    "zdotdir": "~",
    "xdg_config_home": "~/.config",
    "xdg_data_home": "~/.local/share",
    "xdg_state_home": "~/.local/state",
    "xdg_runtime_dir": "/run/user/0",
    "appdata": "~/appdata/roaming",
    "localappdata": "~/appdata/local",
    "profile": "~/documents/powershell/profile.ps1",
    "windir": "/windows",
    "systemroot": "/windows",
    "programdata": "/programdata",
    "programfiles": "/program files",
}
_VARIABLE = r"(?:\$\{?(?:env:)?|%)(\w+)(?::-[^}]*)?[}%]?(?=/|$)"


def normal_path(path: str) -> str:
    """The same file, with forward slashes, `~` and `$HOME` expanded, and `.` and `..` resolved."""
    path = path.replace("\\", "/")
    if path.startswith(("~", "$")) and "\0" not in path:
        path = posixpath.expanduser(re.sub(r"^\$(?:HOME\b|\{HOME\})", "~", path)).replace("\\", "/")
    return posixpath.normpath(path)


def canonical_path(path: str) -> str:
    """One spelling for all systems and users: normalised, in lower case, with no drive, and with any home as `~`.

    A rule can then name a sensitive file once. Different files may share a spelling, so grant by `normal_path`.
    """
    path = path.strip().lower().replace("\\", "/")
    if path.startswith("file:"):
        from urllib.parse import unquote

        path = unquote(re.sub(r"^file:(?://localhost|//)?", "", path))
    path = re.sub(r"^(?://[?.]/|/)?[a-z]:(?=/)", "", path)
    if (variable := re.match(_VARIABLE, path)) and variable[1] in _VARIABLES:
        path = _VARIABLES[variable[1]] + path[variable.end() :]
    # A home is given a real depth first, so that `~/../../etc` climbs out of it.
    path = posixpath.normpath(re.sub(r"^~(?:[^/]*(?=/)|[\w.-]*$)", "/home/user", re.sub("/{2,}", "/", path)))
    # C ends a name at a NUL. Windows ignores `::$DATA`, and dots and spaces at the end.
    path = re.sub(r"(?<=[^./ ])[. ]++\Z", "", path.partition("\0")[0].removesuffix("::$data"))
    home = os.path.expanduser("~").lower().rstrip("/")
    if home.count("/") > 1 and f"{path}/".startswith(f"{home}/") and not home.startswith(("/usr/", "/etc/")):
        return f"~{path[len(home) :]}"
    for alias, plain in _ALIASES:
        path = re.sub(alias, plain, path)
    return path
