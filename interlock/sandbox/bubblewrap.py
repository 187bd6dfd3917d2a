"""Confinement by namespaces, which bubblewrap sets up."""

from __future__ import annotations

import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
from collections.abc import Callable
from contextlib import suppress

from . import seccomp
from .confined import SYSTEM_PATH, Confined, in_memory, ready, script
from .errors import IsolationUnavailable
from .hosts import Hosts
from .mounts import PRIVATE, mount_options
from .own_files import OwnFiles
from .profile import MEGABYTE
from .proxy import Proxy
from .syscalls import pidfd_open, pidfd_send_signal
from .view import View

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
_PROXY_PORT = 61080  # in the sandbox's own network, and above the ports that the kernel hands out
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")


class Bubblewrap(Confined):
    name = "bubblewrap"
    protections = frozenset({"env", "fs-ro", "fs-rw", "net", "pid", "rlimit"})

    _init: int | None = None  # a handle on the sandbox's first process; the kernel ends all the others with it

    def _start(self, own: OwnFiles) -> None:
        # The system's first, since PATH may begin with a folder that an earlier command could write to.
        if not (program := shutil.which("bwrap", path=SYSTEM_PATH) or shutil.which("bwrap")):
            raise IsolationUnavailable("bubblewrap is not installed", self.name)
        calls = seccomp.compiled(namespaces=True, internet=True)
        options = b"".join(os.fsencode(word) + b"\0" for word in self._options(View(self.profile, own, PRIVATE)))
        open_proxy = self._prepare_proxy() if self.profile.allowed_hosts else None
        held, release = os.pipe()
        self._cleanup.callback(os.close, release)  # after the kill, since closing it would let the command run
        handed = {
            "--args": in_memory(options),
            "--seccomp": in_memory(calls),
            "--json-status-fd": self._status_pipe(),
            "--block-fd": held,
        }
        line = [program, *_ISOLATION, *(str(word) for pair in handed.items() for word in pair), "--", *self.argv]
        self._spawn(line, list(handed.values()), env={})  # bubblewrap's own environment can be read from inside
        # The command is held back while this is done from outside. If bubblewrap has failed, `output` will say why.
        if report := self._status.readline():
            with suppress(ProcessLookupError, BrokenPipeError):
                self._limit(pid := json.loads(report)["child-pid"])
                if open_proxy:
                    open_proxy(pid)
                os.write(release, b"\n")

    def _options(self, view: View) -> list[str]:
        profile, environment = self.profile, self._environment(view, "/tmp")
        if profile.allowed_hosts:
            environment |= dict.fromkeys(_PROXY_VARIABLES, f"http://127.0.0.1:{_PROXY_PORT}")
        return [
            *(["--share-net"] if profile.open_network else []),
            *mount_options(view, None if profile.memory_mb is None else int(profile.memory_mb * MEGABYTE)),
            *(word for name, value in environment.items() for word in ("--setenv", name, value)),
            *("--chdir", view.workdir or "/tmp"),
        ]

    def _limit(self, pid: int) -> None:
        self._init = pidfd_open(pid)
        self._cleanup.callback(self._await_end, self._init)
        for kind, limit in self._limits():
            resource.prlimit(pid, kind, limit)

    def _prepare_proxy(self) -> Callable[[int], None]:
        """Gives what opens the proxy in a process's network. Its helper starts now, side by side with bubblewrap."""
        ours, theirs = socket.socketpair()
        self._cleanup.enter_context(ours)
        with theirs:
            line = script("listen_inside", _PROXY_PORT)
            helper = subprocess.Popen(line, stdin=theirs.fileno(), stderr=subprocess.PIPE, text=True)
        self._cleanup.enter_context(helper)
        self._cleanup.callback(helper.kill)

        def open_proxy(pid: int) -> None:
            listeners: list[int] = []
            with suppress(ConnectionError):
                ours.sendall(b"%d" % pid)
                listeners = socket.recv_fds(ours, 1, 1)[1]
            if not listeners:
                cause = helper.communicate()[1].strip().rpartition("\n")[2]
                raise IsolationUnavailable(f"the proxy for allowed_hosts could not start: {cause}", self.name)
            os.set_inheritable(listeners[0], False)
            self._cleanup.callback(Proxy(socket.socket(fileno=listeners[0]), Hosts(self.profile.allowed_hosts)).close)

        return open_proxy

    def _kill(self) -> None:
        if self._init is None:
            self._process.kill()
        else:
            with suppress(ProcessLookupError):
                pidfd_send_signal(self._init, signal.SIGKILL)

    def _await_end(self, init: int) -> None:
        self._kill()
        ready([(init, select.POLLIN)])
        self._init = None
        os.close(init)
