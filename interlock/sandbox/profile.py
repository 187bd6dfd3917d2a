"""What a sandboxed command is granted."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from .._suggest import suggestion
from .hosts import Hosts

PathName = str | os.PathLike[str]

MEGABYTE = 1024 * 1024

_ENTRIES = {
    "egress_allowlist": ("allowed_hosts",),
    "sandbox_fs": ("read_paths", "write_paths"),
    "sandbox_limits": ("cpu_seconds", "memory_mb", "output_mb", "timeout"),
}


@dataclass(frozen=True)
class SandboxProfile:
    """With nothing given, nothing is granted. A limit of None is no limit."""

    read_paths: Sequence[PathName] = ()
    write_paths: Sequence[PathName] = ()
    allow_network: bool = False
    allowed_hosts: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    cpu_seconds: float | None = 600
    memory_mb: float | None = 4096
    output_mb: float | None = 10
    timeout: float | None = 600
    workdir: PathName | None = None

    def __post_init__(self) -> None:
        settled = {
            "read_paths": tuple(map(_absolute, _several("read_paths", self.read_paths))),
            "write_paths": tuple(map(_absolute, _several("write_paths", self.write_paths))),
            "allowed_hosts": _several("allowed_hosts", self.allowed_hosts),
            "env": dict(self.env),
            "workdir": None if self.workdir is None else _absolute(self.workdir),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        Hosts(self.allowed_hosts)
        if not isinstance(self.allow_network, bool):
            raise TypeError(f"allow_network must be True or False, not {self.allow_network!r}")
        for name in "cpu_seconds", "memory_mb", "output_mb", "timeout":
            check_limit(name, getattr(self, name))
        for name, text in self.env.items():
            if not (isinstance(name, str) and isinstance(text, str)) or not name or "=" in name or "\0" in name + text:
                raise ValueError(f"env: {name!r} must be a name without '=', and its value a string without NUL")

    @classmethod
    def locked(cls) -> SandboxProfile:
        return cls()

    def with_paths(self, read: Iterable[PathName] = (), write: Iterable[PathName] = ()) -> SandboxProfile:
        """A copy that grants these too."""
        return replace(
            self,
            read_paths=(*self.read_paths, *_several("read", read)),
            write_paths=(*self.write_paths, *_several("write", write)),
        )

    @property
    def open_network(self) -> bool:
        """`allowed_hosts` narrows `allow_network`, since programs that give both mean those hosts."""
        return self.allow_network and not self.allowed_hosts


def compile_profile(
    resolved: Mapping[str, Mapping[str, Any]] | None,
    *,
    workdir: PathName | None = None,
    base_env: Mapping[str, str] | None = None,
) -> SandboxProfile:
    """The profile that a dictionary of settings describes. Entries about other things are passed over."""
    settings: dict[str, Any] = {}
    for entry, given in (resolved or {}).items():
        names = _ENTRIES.get(entry)
        if names is None and str(entry).startswith("sandbox"):
            raise ValueError(f"{entry} is not known{suggestion(entry, _ENTRIES)}")
        if names is None or not given:
            continue
        if not isinstance(given, Mapping) or given.keys() - names:
            raise ValueError(f"{entry} must be a dictionary with only {', '.join(names)}, not {given!r:.100}")
        settings |= {name: item for name, item in given.items() if item is not None}
    return SandboxProfile(**settings, env=base_env or {}, workdir=workdir)


def check_limit(name: str, limit: object) -> None:
    if limit is not None and not (isinstance(limit, int | float) and 0 < limit < inf):
        raise ValueError(f"{name} must be a positive number or None, not {limit!r}")


def _several(name: str, values: Iterable[PathName]) -> tuple[PathName, ...]:
    if isinstance(values, str | bytes | os.PathLike):  # each "/" in it would grant everything
        raise TypeError(f"{name} must be a list, not the single value {values!r}")
    return tuple(values)


def _absolute(path: PathName) -> str:
    if not (text := os.fsdecode(path)) or "\0" in text:
        raise ValueError(f"{text!r} is not a path")
    return "/" + os.path.abspath(os.path.expanduser(text)).lstrip("/")
