"""The client's side, on standard input and output, and the connection's life from start to end."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Protocol

from . import wire
from .checks import Checks, log
from .relay import Relay

# Clients give a server about two seconds to exit before they signal it.
GRACE_SECONDS = 1.0
# Ends the connection, with the reason and the exit status.
End = Callable[[str, int], None]


class Server(Protocol):
    def start(self, relay: Relay, end: End) -> None: ...
    def send(self, message: wire.Message, raw: bytes) -> None: ...
    def stop(self) -> None: ...


class LineWriter:
    """Whole lines, from any thread. Unbuffered, so that nothing is left to flush into a broken pipe."""

    def __init__(self, descriptor: int, broken: Callable[[], None]) -> None:
        self._descriptor, self._broken, self._lock = descriptor, broken, Lock()

    def write(self, raw: bytes) -> None:
        rest = memoryview(wire.as_line(raw))
        with self._lock:
            try:
                while rest:
                    rest = rest[os.write(self._descriptor, rest) :]
            except OSError:
                self._broken()

    def close(self) -> None:
        with self._lock:
            os.close(self._descriptor)
            self._descriptor = -1


def background(work: Callable[[], object]) -> Thread:
    thread = Thread(target=work, daemon=True)
    thread.start()
    return thread


def pump(stream: IO[bytes], receive: Callable[[bytes], None], end: End) -> None:
    try:
        for line in wire.lines(stream):
            receive(line)
    except wire.UnreadableError as error:
        end(str(error), 2)
    except Exception as error:
        end(f"the guard failed ({type(error).__name__})", 2)


def claim_stdout() -> int:
    """A private copy of standard output. From now on, whatever a pack or a library prints goes to standard error."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    return descriptor


def serve(checks: Checks, server: Server, output: int) -> int:
    """Runs until either side ends or a signal arrives, and returns the exit status."""
    endings: SimpleQueue[tuple[str, int]] = SimpleQueue()  # safe to use from a signal handler

    def end(reason: str, status: int) -> None:
        endings.put((reason, status))

    def read_client() -> None:
        # Not sys.stdin, whose lock Python takes as it exits.
        with open(os.dup(0), "rb") as stream:
            pump(stream, relay.from_client, end)
        deadline = time.monotonic() + GRACE_SECONDS
        while relay.busy and time.monotonic() < deadline:
            time.sleep(0.01)
        end("the client has gone", 0)

    relay = Relay(checks, LineWriter(output, lambda: end("the client has gone", 0)).write, server.send)
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(AttributeError):
            signal.signal(getattr(signal, name), lambda number, _: end("the proxy was stopped", 128 + number))
    server.start(relay, end)
    try:
        background(read_client)
        reason, status = endings.get()
        if 0 < status < 128:
            log.error("interlock: %s", reason)
    finally:
        server.stop()
    background(lambda: relay.close(reason)).join(GRACE_SECONDS)  # the client may have stopped reading
    return status
