"""Confinement by Landlock and seccomp, for where namespaces are refused."""

from __future__ import annotations

import marshal
import os
import tempfile

from . import seccomp
from .confined import Confined, in_memory, script
from .errors import IsolationUnavailable
from .own_files import OwnFiles
from .view import View

_READABLE = ("/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/self")
_WRITABLE = ("/dev/null", "/dev/zero", "/dev/full")


class Landlock(Confined):
    name = "landlock"
    protections = frozenset({"env", "fs-ro", "fs-rw", "net", "rlimit"})

    def _start(self, own: OwnFiles) -> None:
        view = View(self.profile, own)
        self._refuse_what_needs_namespaces(view)
        scratch = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="interlock-sandbox-"))
        environment = self._environment(view, scratch)
        if not view.access("/etc/gitconfig"):  # Git passes over one that is missing, but not one that is closed to it
            environment.setdefault("GIT_CONFIG_NOSYSTEM", "1")
        plan = {
            "parent": os.getpid(),
            "argv": [*map(os.fsencode, self.argv)],
            "env": {os.fsencode(name): os.fsencode(value) for name, value in environment.items()},
            "workdir": os.fsencode(view.workdir or scratch),
            "limits": self._limits(),
            "seccomp": seccomp.compiled(namespaces=False, internet=self.profile.open_network),
            "grants": [
                *((path, "read") for path in _READABLE if os.path.exists(path)),
                *((path, "write") for path in _WRITABLE if os.path.exists(path)),
                *((os.fsencode(path), access) for path, access in {**view.grants, scratch: "write"}.items()),
            ],
        }
        handed = in_memory(marshal.dumps(plan)), self._status_pipe()
        self._spawn(script("supervise", *handed), handed, env=None)

    def _refuse_what_needs_namespaces(self, view: View) -> None:
        """Landlock's rules only add up, and those for the network name ports and not hosts."""
        nested = [
            path
            for path, access in view.grants.items()
            if access == "read" and view.access(os.path.dirname(path)) == "write"
        ]
        if self.profile.allowed_hosts:
            lack = "limit the network to allowed_hosts"
        elif hidden := view.hidden_folders + view.hidden_files:
            lack = f"hide Interlock's {hidden[0]} inside a granted folder"
        elif nested:
            lack = f"keep {nested[0]} read-only inside a writable folder"
        else:
            return
        raise IsolationUnavailable(
            f"Landlock cannot {lack}. Install bubblewrap and allow it user namespaces, or grant less", self.name
        )

    def _kill(self) -> None:
        self._process.terminate()  # the supervisor then ends the others
