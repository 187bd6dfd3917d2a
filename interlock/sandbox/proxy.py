"""The HTTP proxy that is a sandbox's only way out. It runs outside, and listens on a socket that lies inside."""

from __future__ import annotations

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from ipaddress import ip_address
from threading import Lock, Semaphore, Thread

from .hosts import Address, Hosts, split_authority

_CONNECTIONS = 64  # more wait in the listener's queue, so the command cannot use up the host's threads
_CHUNK = 64 * 1024
_CONNECT_SECONDS = 30
_REQUEST = re.compile(rb"(?:CONNECT ([!-~]+)|([A-Z-]+) (?i:http)://([^/?#\s]+)([!-~]*)) (HTTP/1\.[01])\r?\n")
_HEADER = re.compile(rb"([\w!#$%&'*+.^`|~-]+):[^\r\n]*")
_REPLACED = (b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization")


class _RefusalError(Exception):
    """Its arguments are the status and the reason."""


def resolve(name: str, port: int) -> list[Address]:
    return [ip_address(found[4][0]) for found in socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)]


class Proxy:
    def __init__(self, listener: socket.socket, hosts: Hosts) -> None:
        self._listener, self._hosts = listener, hosts
        self._slots, self._lock = Semaphore(_CONNECTIONS), Lock()
        self._open: set[socket.socket] = set()
        self._closed = False
        Thread(target=self._accept, name="interlock-proxy", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for each in self._open:
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)  # wakes its thread, which closes it

    @contextmanager
    def _held(self, connection: socket.socket) -> Iterator[socket.socket]:
        with connection:
            with self._lock:
                if self._closed:
                    raise ConnectionAbortedError
                self._open.add(connection)
            try:
                yield connection
            finally:
                with self._lock:
                    self._open.remove(connection)

    def _accept(self) -> None:
        with suppress(OSError), self._held(self._listener):
            while self._slots.acquire():
                Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), self._held(client), client.makefile("rb") as incoming:
            try:
                host, port, head = _request(incoming)
                server = self._connect(host, port)
            except _RefusalError as refusal:
                client.sendall(_answer(*refusal.args))
            else:
                with self._held(server), server.makefile("rb") as replies:
                    if head:
                        server.sendall(head)
                    else:
                        client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    upload = Thread(target=_relay, args=(incoming, server), daemon=True)
                    upload.start()
                    _relay(replies, client)
                    upload.join()
        self._slots.release()

    def _connect(self, host: str | Address, port: int) -> socket.socket:
        """The name is resolved once, so the address that was checked is the one that is reached."""
        if not self._hosts.grants(host, port):  # before resolving, since a look-up carries data too
            raise _RefusalError(403, f"{host}:{port} is not in allowed_hosts")
        try:
            found = resolve(host, port) if isinstance(host, str) else [host]
        except (OSError, UnicodeError):
            raise _RefusalError(502, f"{host} cannot be resolved") from None
        refusal = _RefusalError(403, f"{host} resolves to a private address that is not in allowed_hosts")
        for address in (each for each in found if self._hosts.may_reach(each, port)):
            try:
                server = socket.create_connection((str(address), port), _CONNECT_SECONDS)
            except OSError as error:
                refusal = _RefusalError(502, f"{host}:{port} cannot be reached: {error.strerror or error}")
            else:
                server.settimeout(None)
                return server
        raise refusal


def _request(incoming: BufferedReader) -> tuple[str | Address, int, bytes]:
    """Where the client wants to go, and the head to send there, which is empty for a tunnel."""
    malformed = _RefusalError(400, "send CONNECT HOST:PORT, or a request for an http:// URL, with a head under 64 KB")
    if not (request := _REQUEST.fullmatch(incoming.readline(_CHUNK))):
        raise malformed
    tunnel, method, authority, path, version = request.groups()
    headers, room = [], _CHUNK
    while (line := incoming.readline(room)) not in (b"\r\n", b"\n"):
        room -= len(line)
        if not (header := _HEADER.fullmatch(line.rstrip(b"\r\n"))):
            raise malformed
        if header[1].lower() not in _REPLACED:
            headers.append(header[0])
    try:
        host, port = split_authority((tunnel or authority).decode("ascii"))
    except ValueError:
        raise malformed from None
    if tunnel:
        return host, port or 443, b""
    # Closing makes the client bring its next request, which may be for another host, on a new connection.
    start = b"%s /%s %s" % (method, path.removeprefix(b"/"), version)
    return host, port or 80, b"\r\n".join([start, b"Host: " + authority, b"Connection: close", *headers, b"", b""])


def _answer(status: int, reason: str) -> bytes:
    """The reason is in the status line too, since clients show no more of a refused tunnel."""
    text = f"Interlock's sandbox: {reason}".encode()
    return b"HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s\n" % (
        status,
        text,
        len(text) + 1,
        text,
    )


def _relay(source: BufferedReader, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.read1(_CHUNK):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
