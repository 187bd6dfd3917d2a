"""One spelling for each place that is written to, so that a rule names it once for every operating system."""

import os
import posixpath
import re

_ALIASES = (
    (r"^/proc/[^/]+/root(?=/)|^/system/volumes/data(?=/)", ""),
    (r"^/private(?=/(?:etc|var|tmp)\b)", ""),
    (r"^/(?:mnt/|cygdrive/)?[a-z](?=/(?:users|windows|program ?(?:files|data))\b)", ""),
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


def place(path: str) -> str:
    """Lower case and normalised, with forward slashes, no drive, and any user's home as `~`."""
    path = path.strip().lower().replace("\\", "/")
    if path.startswith("file:"):
        from urllib.parse import unquote

        path = unquote(re.sub(r"^file:(?://localhost|//)?", "", path))
    path = re.sub(r"^(?://[?.]/|/)?[a-z]:(?=/)", "", path)
    if (variable := re.match(_VARIABLE, path)) and variable[1] in _VARIABLES:
        path = _VARIABLES[variable[1]] + path[variable.end() :]
    # A home is given a real depth first, so that `~/../../etc` climbs out of it.
    path = posixpath.normpath(re.sub(r"^~[\w.-]*(?=/|$)", "/home/user", re.sub("/{2,}", "/", path)))
    home = os.path.expanduser("~").lower().rstrip("/")
    if home.count("/") > 1 and f"{path}/".startswith(f"{home}/") and not home.startswith(("/usr/", "/etc/")):
        return f"~{path[len(home) :]}"
    for alias, plain in _ALIASES:
        path = re.sub(alias, plain, path)
    return path
