import json
import socket

import pytest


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
