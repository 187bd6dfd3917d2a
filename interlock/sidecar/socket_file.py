"""A Unix socket that only its owner can reach."""

from __future__ import annotations

import logging
import os
import socket
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

BAD_SETUP, ALREADY_SERVED, CANNOT_LISTEN = 2, 3, 4


class StartError(Exception):
    def __init__(self, message: str, status: int = BAD_SETUP) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def listening(path: str) -> Iterator[socket.socket]:
    if sys.platform == "win32":
        raise StartError("Windows has no such socket; use --http", CANNOT_LISTEN)
    import fcntl

    path = os.path.abspath(os.path.expanduser(path))
    if os.path.lexists(path) and not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise StartError(f"{path}: exists, and is not a socket")
    _make_private(os.path.dirname(path))
    with (
        open(os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)) as lock,
        socket.socket(socket.AF_UNIX) as listener,
    ):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # of two that start together, one must not clear the other
        except BlockingIOError:
            raise StartError(f"{path}: another sidecar serves it", ALREADY_SERVED) from None
        try:
            _clear_stale(path)
            listener.bind(path)
            os.chmod(path, 0o600)
            listener.listen(1024)
        except OSError as error:
            raise StartError(f"{path}: cannot listen: {error.strerror or error}", CANNOT_LISTEN) from None
        try:
            yield listener
        finally:
            with suppress(FileNotFoundError):
                os.unlink(path)


def is_own_user(peer: socket.socket) -> bool:
    """Where the system does not say, the folder's mode keeps others out."""
    if sys.platform == "linux":
        user = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1]
    elif sys.platform == "darwin":
        user = struct.unpack_from("II", peer.getsockopt(0, socket.LOCAL_PEERCRED, 76))[1]
    else:
        return True
    return bool(user == os.geteuid())


def _make_private(folder: str) -> None:
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
        if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWOTH | stat.S_ISVTX):
            raise StartError(f"{folder}: others own it or can write to it; give the socket a folder of its own")
        if status.st_mode & 0o077:
            os.chmod(folder, 0o700)
            logging.getLogger("interlock").warning("%s is now private (mode 0700), since it holds the socket", folder)
    except OSError as error:
        raise StartError(f"{folder}: cannot hold the socket: {error.strerror}") from None


def _clear_stale(path: str) -> None:
    if not os.path.lexists(path):
        return
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        with suppress(ConnectionRefusedError):
            probe.connect(path)
            raise StartError(f"{path}: another program serves it", ALREADY_SERVED)
    os.unlink(path)
