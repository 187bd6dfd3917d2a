import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest


class Sidecar(subprocess.Popen):
    def says(self, words):
        """Waits for a line of its log that holds the words."""
        for line in self.stderr:
            if words in line:
                return line
        raise AssertionError(f"it ended without saying {words!r}")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def socket_path(cleanup):
    """Short, since a socket's path may have about a hundred bytes."""
    return Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "run", "guard.sock")


@pytest.fixture
def sidecar(cleanup, socket_path, tmp_path):
    """Starts the real daemon, and unless `ready` is false waits until it listens."""

    def start(*options, ready=True):
        line = [os.path.join(os.path.dirname(sys.executable), "interlock-sidecar"), "--socket", socket_path, *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = cleanup.enter_context(Sidecar(list(map(str, line)), cwd=tmp_path, **pipes))
        cleanup.callback(process.kill)
        if ready:
            process.first_line = process.says("listening on")
            if "--http" in options:
                process.says("listening on")
        return process

    return start


@pytest.fixture
def connect(cleanup, socket_path):
    """Opens a raw connection, with `send` for a message or bytes, and `receive`."""

    class Connection:
        def __init__(self):
            self.socket = cleanup.enter_context(socket.socket(socket.AF_UNIX))
            self.socket.settimeout(30)
            self.socket.connect(str(socket_path))
            self.lines = cleanup.enter_context(self.socket.makefile("rb"))

        def send(self, message):
            line = message if isinstance(message, bytes) else json.dumps({"v": 1, "id": 1, **message}).encode() + b"\n"
            self.socket.sendall(line)
            return self

        def receive(self):
            return json.loads(self.lines.readline() or "null")

        def ask(self, action, args=None, **event):
            return self.send({"event": {"action": action, "args": args or {}, **event}}).receive()

    return Connection
