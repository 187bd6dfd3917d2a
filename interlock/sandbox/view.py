"""The files that a command may see: the system, the grants, and the holes that Interlock's own files leave in them."""

from __future__ import annotations

import errno
import os
import re
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Literal

from .errors import IsolationUnavailable
from .own_files import OwnFiles
from .profile import SandboxProfile

Access = Literal["read", "write", "private"]

# Not all of /etc or /usr, which hold secrets that root may read without any capability.
_SYSTEM = """/bin /sbin /lib /lib32 /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib32 /usr/lib64 /usr/libexec /usr/share
    /usr/include /usr/local/bin /usr/local/lib /usr/local/lib64 /usr/local/libexec /usr/local/share /usr/local/include
    /etc/alternatives /etc/ld.so.cache /etc/localtime /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts
    /etc/resolv.conf /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs /etc/pki/ca-trust
    /etc/ca-certificates /etc/mime.types /etc/os-release"""
_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
_MOST_LINKS = 40


class View:
    """Every path here is a real one, with no link in it. `private` folders are the backend's own, not the host's."""

    def __init__(self, profile: SandboxProfile, own: OwnFiles, private: Iterable[str] = ()) -> None:
        self.grants: dict[str, Access] = dict.fromkeys(private, "private")
        self.links: dict[str, str] = {}
        self._grant(profile)
        self.granted = {path for path, access in self.grants.items() if access != "private"}  # by the profile
        self.workdir = self._workdir(profile)
        system, links = _system(sys.prefix, sys.base_prefix, sys.executable)
        self.links |= links
        for path in system:
            if not self.access(path):
                self.grants[path] = "read"

        folders, files, read_only = (self._real(paths) for paths in (own.folders, own.files, own.read_only))
        for path in self.grants:
            if within(path, folders) or path.startswith(tuple(named_after(files))) or path in files:
                raise ValueError(f"{path} cannot be granted: it holds Interlock's own keys, state or log")
        self.hidden_folders, self.hidden_files = (
            sorted(path for path in paths if self.access(path) and not within(os.path.dirname(path), folders))
            for paths in (folders, files)
        )
        for path in sorted(read_only):
            if self.access(path) == "write" and not within(path, folders):
                if not os.path.exists(path):
                    raise IsolationUnavailable(f"Interlock's {path} is gone, and the command could write another")
                self.grants.setdefault(path, "read")

    def access(self, path: str) -> Access | None:
        """What the nearest grant allows."""
        access = self.grants.get(within(path, self.grants) or "")
        return None if access == "private" else access

    def is_granted(self, path: str) -> bool:
        return within(os.path.realpath(path), self.granted) is not None

    def check_program(self, program: str, search_path: str) -> None:
        """Name what a granted program needs and lacks. Otherwise the search would go on to another of that name."""
        folders = [""] if "/" in program else search_path.split(":")
        places = (os.path.join(self.workdir or "/", folder, program) for folder in folders)
        if not (self.granted and (file := next(filter(os.path.isfile, places), None))):
            return
        if self.is_granted(os.path.dirname(file)):
            real = os.path.realpath(file)
            for needed in real, *(_interpreter(real) if self.access(real) else ()):
                if not self.access(needed):
                    top = os.path.dirname(needed).removesuffix("/bin")
                    raise FileNotFoundError(errno.ENOENT, f"It needs {needed}; grant {top} for reading", program)

    def _grant(self, profile: SandboxProfile) -> None:
        given: dict[str, Access] = {os.fspath(path): "read" for path in profile.read_paths}
        given |= {os.fspath(path): "write" for path in profile.write_paths}
        routes = {path: follow(path) for path in given}
        for path, (real, links) in routes.items():
            if not os.path.exists(real):
                raise ValueError(f"{path} cannot be granted: there is no such file or folder")
            if within(real, ["/proc", "/dev"]):
                raise ValueError(f"{path} cannot be granted: the sandbox has its own /proc and /dev")
            self.grants[real] = given[path]
            self.links |= links
        for path, (real, links) in routes.items():
            for link in links:  # an earlier command may have planted it
                if self.access(link) == "write" and within(link, self.grants) not in set(ancestors(real)):
                    raise ValueError(f"{path} leads out of a writable folder by a link; grant {real} if you mean it")

    def _workdir(self, profile: SandboxProfile) -> str | None:
        try:
            folder = os.path.realpath(profile.workdir or os.getcwd())
        except FileNotFoundError:  # the current folder was deleted
            return None
        if self.access(folder) and os.path.isdir(folder):
            return folder
        if profile.workdir:
            raise ValueError(f"the workdir {profile.workdir} must be a folder within a granted path")
        return None

    def _real(self, paths: Iterable[str]) -> set[str]:
        found = set()
        for path in paths:
            real, links = follow(os.path.abspath(path))
            found.add(real)
            for link in links:
                if self.access(link) == "write":
                    raise IsolationUnavailable(
                        f"the command could replace the link {link}, which leads to Interlock's {path}; "
                        "grant a narrower folder for writing"
                    )
        return found


def _interpreter(script: str) -> list[str]:
    with suppress(OSError), open(script, "rb") as file:
        if named := re.match(rb"#! ?(/[^\s\0]+)", file.read(256)):
            return [real] if os.path.exists(real := os.path.realpath(os.fsdecode(named[1]))) else []
    return []


def named_after(files: Iterable[str]) -> Iterator[str]:
    """How the paths of these files' journals and rotated copies begin."""
    return (file + mark for file in files for mark in ".-")


def ancestors(path: str) -> Iterator[str]:
    """The path itself, and then each folder above it."""
    while path != "/":
        yield path
        path = path.rpartition("/")[0] or "/"
    yield path


def within(path: str, folders: Container[str]) -> str | None:
    return next((each for each in ancestors(path) if each in folders), None)


def follow(path: str) -> tuple[str, dict[str, str]]:
    """The real path, and the links on the way to it, each with its target."""
    real, links, pending, followed = "/", {}, path.split("/")[::-1], 0
    while pending:
        step = os.path.normpath(os.path.join(real, pending.pop()))
        if not os.path.islink(step):
            real = step
            continue
        if (followed := followed + 1) > _MOST_LINKS:
            raise ValueError(f"{path} has too many levels of links")
        target = links[step] = os.readlink(step)
        pending += target.split("/")[::-1]
        if target.startswith("/"):
            real = "/"
    return real, links


@cache
def _system(prefix: str, base_prefix: str, python: str) -> tuple[list[str], dict[str, str]]:
    paths = [*_SYSTEM.split(), python, *(os.path.join(top, name) for top in (prefix, base_prefix) for name in _PYTHON)]
    routes = [follow(path) for path in paths if os.path.exists(path)]
    return sorted({real for real, _ in routes}), {link: to for _, links in routes for link, to in links.items()}
