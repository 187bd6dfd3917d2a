"""Linux calls that `os` lacks in a Python built for old systems, as conda's is."""

from __future__ import annotations

import ctypes
import os

_CLOSE_ON_EXEC = 1
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # the same on every architecture

_libc = ctypes.CDLL(None, use_errno=True)


def memfd_create() -> int:
    return _checked(_libc.memfd_create(b"interlock", _CLOSE_ON_EXEC))


def pidfd_open(pid: int) -> int:
    return _checked(_libc.syscall(*map(ctypes.c_long, (_PIDFD_OPEN, pid, 0))))


def pidfd_send_signal(pidfd: int, signal: int) -> None:
    _checked(_libc.syscall(*map(ctypes.c_long, (_PIDFD_SEND_SIGNAL, pidfd, signal, 0, 0))))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return result
