"""Run the servers until a signal, reloading the policy meanwhile."""

from __future__ import annotations

import ipaddress
import logging
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ..runtime import installation
from .policy_source import PolicySource
from .server import Server
from .socket_file import CANNOT_LISTEN, StartError, listening

_RELOAD_SECONDS = 0.25
_log = logging.getLogger("interlock")


@dataclass(frozen=True)
class Http:
    address: str
    memory: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None


def serve(source: PolicySource, path: str | None, http: Http | None) -> None:
    _set_limits()
    source.install()
    stopping = threading.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: threading.Thread(target=stopping.set).start())
    with ExitStack() as running:
        if http is not None:
            running.enter_context(_serving_http(http))
        if path is not None:
            (server := Server(running.enter_context(listening(path)))).start()
            running.callback(server.stop)
            _log.warning("listening on %s", path)
        while not stopping.wait(_RELOAD_SECONDS):
            source.reload_if_changed()


def _set_limits() -> None:
    """A core dump would hold what agents read, and each connection takes a descriptor."""
    sys.setswitchinterval(0.001)  # a large request then delays the others less
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096 if hard < 0 else min(hard, 4096)), hard))


@contextmanager
def _serving_http(http: Http) -> Iterator[None]:
    from ..control.access import OPERATOR, Keys
    from ..memory import Memory

    try:
        import uvicorn

        from .http import application
    except ModuleNotFoundError as error:
        raise StartError(f"--http needs {error.name}; install Interlock with the extra [http]") from None
    keyring = installation.installed.controls.keyring
    if OPERATOR not in Keys(keyring).holders():
        raise StartError(f"--http never runs without a key; make one with `interlock keys operator{keyring.selector}`")
    memory = Memory(http.memory, keys=keyring.folder) if http.memory else None
    tls = {"ssl_certfile": http.tls_cert, "ssl_keyfile": http.tls_key}
    config = uvicorn.Config(application(memory), log_config=None, access_log=False, timeout_graceful_shutdown=3, **tls)  # type: ignore[arg-type]
    try:
        config.load()
    except OSError as error:
        raise StartError(f"the TLS certificate or key cannot be used: {error.strerror}") from None
    with _bound(http.address) as listener:
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=([listener],), daemon=True)).start()
        host, port = listener.getsockname()[:2]
        if not (ipaddress.ip_address(host).is_loopback or http.tls_cert):
            _log.warning("keys will cross the network in the clear, unless a proxy adds TLS")
        _log.warning(
            "listening on http%s://%s:%d", "s" * bool(http.tls_cert), f"[{host}]" if ":" in host else host, port
        )
        try:
            yield
        finally:
            server.should_exit = True
            thread.join(5)


def _bound(address: str) -> socket.socket:
    host, _, port = address.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 65536):
        raise StartError(f"--http takes PORT or HOST:PORT, not {address!r}")
    host = host.strip("[]") or "127.0.0.1"
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family, backlog=1024)
    except OSError as error:
        raise StartError(f"{address}: cannot listen: {error.strerror}", CANNOT_LISTEN) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
