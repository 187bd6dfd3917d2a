"""The sandbox as its users see it: check the launch, confine it, and check what it printed."""

from __future__ import annotations

import codecs
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from interlock_core import Tool

from ..runtime.guarded_call import GuardConfig, GuardedCall
from ..runtime.installation import Engine
from ..runtime.pipeline import Enforcement
from .errors import IsolationUnavailable, OutputLimitExceeded
from .own_files import OwnFiles, own_files
from .profile import PathName, SandboxProfile, check_limit
from .streams import Display, Input, source_of

if TYPE_CHECKING:
    from .confined import Confined

_BACKENDS = ("bubblewrap", "landlock")
_PROTECTIONS = ("env", "fs-ro", "fs-rw", "net", "pid", "rlimit")
_MOST_WORDS, _LONGEST_WORD = 8000, 128 * 1024  # bubblewrap takes 9000 with its own; the other is the kernel's
_INSTALL = (
    "Install bubblewrap 0.7 or later (apt install bubblewrap, dnf install bubblewrap) and allow it user namespaces"
)
_APPARMOR_SETTING = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
_APPARMOR = (
    "AppArmor restricts them here, as on Ubuntu 24.04: install apparmor-profiles, copy bwrap-userns-restrict from "
    "/usr/share/apparmor/extra-profiles to /etc/apparmor.d, and load it with apparmor_parser -r"
)
# The grants are the host's own words. Rules may read them, but detectors judge only the command.
_CONTEXT = ("path", "allowed_hosts", "read_paths", "write_paths")
_SPAWN = Tool(["executes"], {"argv": "command", **dict.fromkeys(_CONTEXT, "other")})


@dataclass(frozen=True, slots=True)
class SandboxResult:
    backend: str
    argv: list[str]
    returncode: int
    stdout: str | None
    stderr: str | None
    enforced: frozenset[str]

    @property
    def ok(self) -> bool:
        return self.returncode == 0


class Sandbox:
    """Runs commands with no more than its profile grants. Threads may share one."""

    def __init__(
        self,
        profile: SandboxProfile | None = None,
        *,
        backend: str | None = None,
        engine: Engine | None = None,
        enforcement: Enforcement = "blocking",
        principal: str | None = None,
        require: Iterable[str] = (),
    ) -> None:
        self.profile = profile or SandboxProfile.locked()
        self._config = GuardConfig(engine, enforcement, principal)
        required = {require} if isinstance(require, str) else set(require)
        if unknown := required.difference(_PROTECTIONS):
            raise ValueError(f"require takes {', '.join(_PROTECTIONS)}, and not {min(unknown)!r}")
        self.backend_name = _select(backend)
        self._backend = _backend(self.backend_name)
        unlimited = self.profile.cpu_seconds is None and self.profile.memory_mb is None
        waived = {"net": self.profile.open_network, "rlimit": unlimited}
        self.enforced = frozenset(name for name in self._backend.protections if not waived.get(name))
        if missing := sorted(required - self.enforced):
            remedy = "The profile waives it" if waived.get(missing[0]) else "Use bubblewrap" if backend else _advice()
            raise IsolationUnavailable(
                f"{missing[0]} is required, and not enforced. {remedy}", self.backend_name, missing
            )

    def run(
        self,
        argv: Sequence[PathName],
        *,
        capture_output: bool = True,
        timeout: float | None = None,
        input: Input = b"",
        errors: str = "replace",
    ) -> SandboxResult:
        """Captured output is checked as a tool's result. Otherwise it goes to this process's own, as it comes."""
        call, line = self._admit(argv, timeout)
        captured = {1: bytearray(), 2: bytearray()}
        displays = {} if capture_output else {stream: Display(stream) for stream in captured}
        stopped: subprocess.TimeoutExpired | OutputLimitExceeded | None = None
        with self._start(line) as confined:
            try:
                for stream, chunk in confined.output(source_of(input), timeout or self.profile.timeout):
                    if capture_output:
                        captured[stream] += chunk
                    else:
                        displays[stream].show(chunk)
            except (subprocess.TimeoutExpired, OutputLimitExceeded) as error:
                stopped = error
        stdout, stderr = (
            call.deliver(data.decode(errors=errors)) if capture_output else None for data in captured.values()
        )
        if stopped:
            stopped.stdout, stopped.stderr = stdout, stderr
            raise stopped
        return SandboxResult(self.backend_name, line, confined.returncode, stdout, stderr, self.enforced)

    def stream(self, argv: Sequence[PathName], *, timeout: float | None = None, input: Input = b"") -> Iterator[str]:
        """The checked text of both outputs, as it comes. It ends with CalledProcessError if the command fails."""
        call, line = self._admit(argv, timeout)
        return call.deliver(self._text(line, source_of(input), timeout or self.profile.timeout))

    def _text(self, line: list[str], source: bytes | int, timeout: float | None) -> Iterator[str]:
        decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in (1, 2)}
        with self._start(line) as confined:
            yield from filter(
                None, (decoders[stream].decode(data) for stream, data in confined.output(source, timeout))
            )
        yield from filter(None, (decoder.decode(b"", final=True) for decoder in decoders.values()))
        if confined.returncode:
            raise subprocess.CalledProcessError(confined.returncode, line)

    def _admit(self, argv: Sequence[PathName], timeout: float | None) -> tuple[GuardedCall, list[str]]:
        check_limit("timeout", timeout)
        line, profile = _command_line(argv), self.profile
        call = self._config.begin("process_spawn", tool=_SPAWN)
        grants = {name: list(getattr(profile, name)) for name in _CONTEXT[1:]}
        network = profile.allow_network or bool(profile.allowed_hosts)
        admitted = call.admit({"path": line[0], "argv": line, "allow_network": network, **grants})
        return call, _command_line(admitted.get("argv", ()))

    def _start(self, line: list[str]) -> Confined:
        return self._backend(line, self.profile, own_files(self._config.engine))


def available_backends() -> list[str]:
    """Those that really start here, strongest first."""
    return [name for name in _BACKENDS if sys.platform == "linux" and not _obstacle(name)]


def _select(wanted: str | None) -> str:
    if wanted not in (None, *_BACKENDS):
        raise ValueError(f"backend must be {' or '.join(_BACKENDS)}, not {wanted!r}")
    if sys.platform != "linux":
        raise IsolationUnavailable("the sandbox needs Linux; run it in a Linux virtual machine or under WSL 2", wanted)
    obstacles = []
    for name in [wanted] if wanted else _BACKENDS:
        if not (obstacle := _obstacle(name)):
            return name
        obstacles.append(obstacle)
    raise IsolationUnavailable(f"{'; '.join(dict.fromkeys(obstacles))}. {_advice()}", wanted)


def _advice() -> str:
    """How to get bubblewrap working. Under AppArmor's restriction, installing it is not enough."""
    with suppress(OSError), open(_APPARMOR_SETTING) as setting:
        if setting.read().strip() == "1":
            return f"{_INSTALL}. {_APPARMOR}"
    return _INSTALL


def _obstacle(name: str) -> str | None:
    try:
        _try_out(name)
    except (IsolationUnavailable, OSError, subprocess.SubprocessError) as error:
        return str(error)
    return None


@cache
def _try_out(name: str) -> None:
    """Only starting one shows whether the kernel allows it. A success is remembered."""
    with _backend(name)(["true"], SandboxProfile(), OwnFiles()) as confined:
        list(confined.output(b"", 30))


def _backend(name: str) -> type[Confined]:
    """Imported late, since they use modules that other systems lack."""
    if name == "bubblewrap":
        from .bubblewrap import Bubblewrap

        return Bubblewrap
    from .landlock import Landlock

    return Landlock


def _command_line(argv: Sequence[PathName]) -> list[str]:
    if isinstance(argv, str | bytes):
        raise TypeError('argv must be a list of words; for a shell, write ["sh", "-c", COMMAND]')
    line = [os.fsdecode(word) for word in argv]
    if not line or not line[0] or any("\0" in word for word in line):
        raise ValueError("argv must begin with a program, and hold no NUL character")
    if len(line) > _MOST_WORDS or max(len(os.fsencode(word)) for word in line) >= _LONGEST_WORD:
        raise ValueError(f"argv may have {_MOST_WORDS} words, each under {_LONGEST_WORD} bytes; pass the rest as input")
    return line
