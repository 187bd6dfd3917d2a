"""The socket server. Each connection has a thread, which answers in turn, since that is the quickest way.

When a request takes long, another thread takes over the reading, so that it holds up nothing behind it.
"""

from __future__ import annotations

import json
import logging
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from interlock_core import Decision
from interlock_core.model.errors import StoreError

from ..recordings.json_stream import RepeatedKeyError, unambiguous
from . import service
from .requests import BadRequestError, explain, validate
from .socket_file import is_own_user
from .wire import MAX_BYTES, VERSION, Message, line_of, reply_for

MAX_CONNECTIONS = 1024
MAX_IN_PROGRESS = 64  # on one connection

_SLOW_SECONDS = 0.02
_DRAIN_SECONDS = 3
_MOST_UNREAD = 4 * 1024 * 1024
_log = logging.getLogger("interlock")
_decode = json.JSONDecoder(object_pairs_hook=unambiguous).decode


class Server:
    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self.connections: set[_Connection] = set()
        self.active = threading.Event()

    def start(self) -> None:
        for work in self._accept, self._relieve:
            threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        """Take no more requests, and give those in progress a moment to be answered."""
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        for connection in list(self.connections):
            connection.stop_reading()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while self.connections and time.monotonic() < deadline:
            time.sleep(0.01)

    def _accept(self) -> None:
        while self._listener.fileno() >= 0:
            try:
                peer = self._listener.accept()[0]
            except OSError:  # out of descriptors, or shutting down
                time.sleep(0.05)
                continue
            if is_own_user(peer) and len(self.connections) < MAX_CONNECTIONS:
                _Connection(self, peer).begin()
                continue
            with peer, suppress(OSError):
                if is_own_user(peer):
                    peer.sendall(_error(None, "busy", f"the sidecar already has {MAX_CONNECTIONS} connections"))

    def _relieve(self) -> None:
        while self.active.wait():
            self.active.clear()
            time.sleep(_SLOW_SECONDS / 2)
            if sum(connection.relieve() for connection in list(self.connections)):
                self.active.set()


class _Connection:
    def __init__(self, server: Server, peer: socket.socket) -> None:
        self._server, self._peer, self._lines = server, peer, peer.makefile("rb", 65536)
        self._lock, self._sending = threading.Lock(), threading.Condition(threading.Lock())
        self._outbox = bytearray()  # replies that the client has not made room for
        self._threads = 0
        self._reader = 0  # which of them reads; the others finish their one request and end
        self._busy_since = 0.0

    def begin(self) -> None:
        self._server.connections.add(self)
        self._add_thread()

    def relieve(self) -> bool:
        """Replace a reader that is stuck on a request. Returns whether it is still worth watching."""
        with self._lock:
            since = self._busy_since
            if not since or time.monotonic() - since < _SLOW_SECONDS or self._threads >= MAX_IN_PROGRESS:
                return bool(since)
            self._busy_since = 0
            self._add_thread()
            return False

    def stop_reading(self) -> None:
        with suppress(OSError):
            self._peer.shutdown(socket.SHUT_RD)

    def _add_thread(self) -> None:
        self._threads, self._reader = self._threads + 1, self._reader + 1
        threading.Thread(target=self._serve, args=(self._reader,), daemon=True).start()

    def _serve(self, turn: int) -> None:
        active, is_reader = self._server.active, True
        try:
            while is_reader and (line := self._lines.readline(MAX_BYTES + 1)):
                if len(line) > MAX_BYTES:
                    self._send(_error(None, "too_large", f"a message may have at most {MAX_BYTES} bytes"))
                    return
                self._busy_since = time.monotonic()
                if not active.is_set():
                    active.set()
                reply = respond(line)
                with self._lock:
                    if is_reader := self._reader == turn:
                        self._busy_since = 0
                self._send(reply)
        except OSError:  # the client has gone
            pass
        finally:
            self._end_thread()

    def _end_thread(self) -> None:
        with self._lock:
            self._threads -= 1
            if not self._threads:
                self._lines.close()
                self._peer.close()
                self._server.connections.discard(self)

    def _send(self, reply: bytes) -> None:
        """A client may write many requests before it reads any reply, so sending waits only when much is unread."""
        with self._sending:
            if not self._outbox:
                try:  # noqa: SIM105  # on every reply's way
                    reply = reply[self._peer.send(reply, socket.MSG_DONTWAIT) :]
                except BlockingIOError:
                    pass
                if not reply:
                    return
                with self._lock:
                    self._threads += 1
                threading.Thread(target=self._flush, daemon=True).start()
            self._outbox += reply
            self._sending.wait_for(lambda: len(self._outbox) < _MOST_UNREAD)

    def _flush(self) -> None:
        sent = 0
        while True:
            with self._sending:
                del self._outbox[:sent]
                self._sending.notify_all()
                if not (sent := len(chunk := self._outbox[:_MOST_UNREAD])):
                    break
            with suppress(OSError):  # the client has gone, and so do its replies
                self._peer.sendall(chunk)
        self._end_thread()


def respond(line: bytes) -> bytes:
    try:
        message = _decode(line.decode())
    except RepeatedKeyError as error:
        return _error(_id_in(line), "bad_request", f"the request cannot be read: {error}")
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else "it is not JSON in UTF-8"
        return b"" if line.isspace() else _error(None, "bad_request", f"the request cannot be read: {cause}")
    if type(message) is not dict:
        return _error(None, "bad_request", "a request must be a JSON object")
    id = message.get("id")
    if type(message.get("v")) is not int or message["v"] != VERSION:
        return _error(id, "bad_version", f'this sidecar speaks version {VERSION}; send "v": {VERSION}')
    try:
        request = validate(message)
        reply: Message = service.answer_hook(*request["hook"]) if "hook" in request else service.answer(request)
        if reply is service.ALLOWED and type(id) is int:
            return b'{"v":%d,"id":%d,"verdict":0}\n' % (VERSION, id)
    except ValidationError as error:
        return _error(id, "bad_request", explain(error))
    except BadRequestError as error:
        return _error(id, "bad_request", str(error))
    except StoreError as error:
        reply = reply_for(Decision.failure("state", str(error)))
    except (Exception, SystemExit) as error:
        _log.exception("a request failed")
        return _error(id, "internal", f"the sidecar raised {type(error).__name__}")
    return line_of({"v": VERSION, "id": id, **reply})


def _id_in(line: bytes) -> Any:
    """The id of a request that was refused while being read, since its client waits for a reply to that id."""
    with suppress(ValueError, RecursionError, AttributeError):
        return json.loads(line).get("id")
    return None


def _error(id: Any, code: str, message: str) -> bytes:
    id = id if type(id) in (int, str) else None
    return line_of({"v": VERSION, "id": id, "error": {"code": code, "message": message}})
