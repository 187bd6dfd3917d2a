"""A server that runs as a child process."""

from __future__ import annotations

import os
import shutil
import signal
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from threading import current_thread

from .connection import GRACE_SECONDS, End, LineWriter, background, pump
from .relay import Relay
from .wire import Message

# Leads the server's process group, and kills all of it once the proxy is gone, even if by SIGKILL.
_WATCHDOG = ["/bin/sh", "-c", "trap '' TERM INT HUP; read line; kill -s KILL 0"]


class StdioServer:
    def __init__(self, command: Sequence[str]) -> None:
        """Raises OSError if the command cannot be started."""
        self._watchdog = Popen(_WATCHDOG, stdin=PIPE, stdout=DEVNULL, process_group=0) if os.name == "posix" else None
        reading, writing = os.pipe()
        try:
            self._process = Popen(
                [shutil.which(command[0]) or command[0], *command[1:]],
                stdin=reading,
                stdout=PIPE,
                process_group=self._watchdog.pid if self._watchdog else None,
            )
        except OSError:
            os.close(writing)
            self._sweep()
            raise
        finally:
            os.close(reading)
        self._writer = LineWriter(writing, lambda: self._end("the server stopped reading", 1))
        self._later: SimpleQueue[bytes] = SimpleQueue()

    def start(self, relay: Relay, end: End) -> None:
        def read() -> None:
            assert self._process.stdout is not None
            pump(self._process.stdout, relay.from_server, end)
            with suppress(TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
            ended()

        def watch() -> None:  # a process that the server started may keep its output open
            self._process.wait()
            self._reader.join(GRACE_SECONDS)
            ended()

        def ended() -> None:
            status = self._process.returncode
            how = "closed its output" if status is None else f"exited with status {status}"
            end(f"the server {how}", int(status != 0))

        def write_later() -> None:
            while True:
                self._writer.write(self._later.get())

        self._end = end
        self._reader = background(read)
        background(watch)
        background(write_later)

    def send(self, message: Message, raw: bytes) -> None:
        if current_thread() is self._reader:  # if it waited for a server that is itself writing, both would stall
            self._later.put(raw)
        else:
            self._writer.write(raw)

    def stop(self) -> None:
        background(self._writer.close)
        if not self._exits():
            if self._watchdog:
                os.killpg(self._watchdog.pid, signal.SIGTERM)
            self._exits()
        self._sweep()
        self._process.kill()
        self._process.wait()
        self._reader.join(GRACE_SECONDS)

    def _exits(self) -> bool:
        with suppress(TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        return self._process.returncode is not None

    def _sweep(self) -> None:
        if self._watchdog:
            self._watchdog.communicate()
