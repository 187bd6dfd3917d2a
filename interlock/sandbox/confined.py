"""A running sandbox, whatever confines it: its input, its output, its limits and its end."""

from __future__ import annotations

import errno
import json
import os
import resource
import select
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from math import ceil, inf
from threading import TIMEOUT_MAX, Timer
from typing import IO, Any, ClassVar, Self

from .errors import IsolationUnavailable, OutputLimitExceeded
from .own_files import OwnFiles
from .profile import MEGABYTE, SandboxProfile
from .syscalls import memfd_create
from .view import View

STDOUT, STDERR = 1, 2
SCRIPTS = os.path.join(os.path.dirname(__file__), "scripts")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"

_CHUNK = 64 * 1024
_EXEC_ERRORS = (errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR)


class Confined(ABC):
    """Leaving the `with` block ends every process in the sandbox, and waits until they are gone."""

    name: ClassVar[str]
    protections: ClassVar[frozenset[str]]

    def __init__(self, argv: Sequence[str], profile: SandboxProfile, own: OwnFiles) -> None:
        self.argv, self.profile, self.returncode = list(argv), profile, 0
        self._cleanup, self._timed_out = ExitStack(), False
        try:
            self._start(own)
        except BaseException:
            self._cleanup.close()
            raise

    @abstractmethod
    def _start(self, own: OwnFiles) -> None:
        """Confine the command and let it run, by way of `_spawn`."""

    @abstractmethod
    def _kill(self) -> None:
        """Begin to end every process. Any thread may call this, at any time."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._cleanup.close()

    def output(self, source: bytes | int, timeout: float | None) -> Generator[tuple[int, bytes]]:
        """Each chunk with its stream's number, while `source`, bytes or a file descriptor, is fed in."""
        if timeout is not None:  # in a thread, since whoever takes the chunks may stall
            timer = Timer(min(timeout, TIMEOUT_MAX), self._time_out)
            timer.daemon = True
            timer.start()
            self._cleanup.callback(timer.join)
            self._cleanup.callback(timer.cancel)
        room = inf if self.profile.output_mb is None else int(self.profile.output_mb * MEGABYTE)
        complaint = b""
        for stream, chunk in _exchange(self._process, source):
            if len(chunk) > room:
                self._kill()
                yield stream, chunk[: int(room)]
                raise OutputLimitExceeded(f"the command printed more than {self.profile.output_mb:g} MB")
            room -= len(chunk)
            if stream == STDERR:
                complaint = (complaint + chunk)[-1000:]
            yield stream, chunk
        reports = [json.loads(line) for line in self._status]
        self._process.wait()
        if self._timed_out:
            raise subprocess.TimeoutExpired(self.argv, timeout or 0)
        if not (codes := [report["exit-code"] for report in reports if "exit-code" in report]):
            raise self._failure(complaint.decode(errors="replace").strip())
        self.returncode = codes[0]

    def _time_out(self) -> None:
        self._timed_out = self._process.poll() is None
        self._kill()

    def _failure(self, complaint: str) -> Exception:
        if self._process.returncode < 0:  # what was printed is then the command's, and unchecked
            return subprocess.SubprocessError(f"the sandbox was killed by signal {-self._process.returncode}")
        for number in _EXEC_ERRORS:
            if "execvp" in complaint and complaint.endswith(os.strerror(number)):
                return OSError(number, f"{os.strerror(number)} in the sandbox", self.argv[0])
        return IsolationUnavailable(f"{self.name} could not start: {complaint}", self.name)

    def _status_pipe(self) -> int:
        """Where the backend writes lines of JSON, with an `exit-code` only if the command was started."""
        reading, writing = os.pipe()
        self._status = self._cleanup.enter_context(open(reading, "rb"))  # noqa: SIM115
        return writing

    def _spawn(self, line: list[str], handed: Sequence[int], env: Mapping[str, str] | None) -> None:
        """The command gets only pipes: through a file or terminal of ours it could reach what was not granted."""
        pipe = subprocess.PIPE
        try:
            self._process = subprocess.Popen(
                line, 0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, pass_fds=handed, start_new_session=True
            )
        finally:
            for descriptor in handed:
                os.close(descriptor)
        self._cleanup.enter_context(self._process)
        self._cleanup.callback(self._kill)

    def _environment(self, view: View, scratch: str) -> dict[str, str]:
        """Granted folders on our own PATH come first, so that a project's activated environment is the one used."""
        granted = [
            each for each in os.get_exec_path() if view.granted and each.startswith("/") and view.is_granted(each)
        ]
        path = ":".join([*granted, os.path.dirname(sys.executable), SYSTEM_PATH])
        environment = {"PATH": path, "HOME": scratch, "TMPDIR": scratch, "LANG": "C.UTF-8", **self.profile.env}
        view.check_program(self.argv[0], environment["PATH"])
        return environment

    def _limits(self) -> list[tuple[int, tuple[int, int]]]:
        cpu, memory = self.profile.cpu_seconds, self.profile.memory_mb
        wanted = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: cpu,
            resource.RLIMIT_DATA: memory and memory * MEGABYTE,  # not address space: Node reserves gigabytes unused
        }
        limits = []
        for kind, amount in wanted.items():
            if amount is not None:
                inherited = resource.getrlimit(kind)[1]
                most = sys.maxsize if inherited == resource.RLIM_INFINITY else inherited
                grace = kind == resource.RLIMIT_CPU  # SIGXCPU says what happened, and SIGKILL follows a second later
                limits.append((kind, (min(ceil(amount), most), min(ceil(amount) + grace, most))))
        return limits


def in_memory(content: bytes) -> int:
    """A file descriptor to read this from. Unlike arguments, it is not shown to other users."""
    descriptor = memfd_create()
    with open(descriptor, "wb", closefd=False) as file:
        file.write(content)
        file.seek(0)
    return descriptor


def script(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-I", "-S", os.path.join(SCRIPTS, f"{name}.py"), *map(str, arguments)]


def _exchange(process: subprocess.Popen[bytes], source: bytes | int) -> Iterator[tuple[int, bytes]]:
    assert process.stdin and process.stdout and process.stderr
    streams = {process.stdout.fileno(): STDOUT, process.stderr.fileno(): STDERR}
    feed = _Feed(source, process.stdin)
    while streams:
        for descriptor in ready([*((each, select.POLLIN) for each in streams), *feed.waits_for()]):
            if descriptor not in streams:
                feed.advance()
            elif chunk := os.read(descriptor, _CHUNK):
                yield streams[descriptor], chunk
            else:
                del streams[descriptor]


def ready(waits: Iterable[tuple[int, int]]) -> list[int]:
    poll = select.poll()
    for descriptor, event in waits:
        poll.register(descriptor, event)
    return [descriptor for descriptor, _ in poll.poll()]


class _Feed:
    """Copies input to the command, no faster than it reads."""

    def __init__(self, source: bytes | int, sink: IO[Any]) -> None:
        self._source = source if isinstance(source, int) else None
        self._pending = memoryview(b"" if isinstance(source, int) else source)
        self._sink = sink
        os.set_blocking(sink.fileno(), False)

    def waits_for(self) -> list[tuple[int, int]]:
        if self._pending:
            return [(self._sink.fileno(), select.POLLOUT)]
        if self._source is not None:
            return [(self._source, select.POLLIN)]
        self._sink.close()
        return []

    def advance(self) -> None:
        try:
            with suppress(BlockingIOError):
                if self._pending:
                    self._pending = self._pending[os.write(self._sink.fileno(), self._pending) :]
                elif self._source is not None:
                    self._pending = memoryview(os.read(self._source, _CHUNK))
                    self._source = self._source if self._pending else None
        except BrokenPipeError:
            self._source, self._pending = None, memoryview(b"")
