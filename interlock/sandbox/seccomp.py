"""The system calls that would get round namespaces or Landlock, as a filter compiled by libseccomp."""

from __future__ import annotations

import ctypes
import errno
import os
from collections.abc import Iterator
from functools import cache

from .errors import IsolationUnavailable
from .syscalls import memfd_create

_Test = tuple[int, int, int, int]  # libseccomp's scmp_arg_cmp: argument, comparison and two operands
_Rule = tuple[str | int, list[_Test]]

_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000
_DIFFERS, _EXCEEDS, _MASKED = 1, 6, 7
_MACHINES = ("x86_64", "aarch64", "riscv64")  # others can reach sockets through socketcall, which hides its arguments

_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_DATAGRAM, _RAW = 2, 3
_NEW_USER_NAMESPACE = 0x10000000
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_SET_FILE_FLAGS, _SET_FILE_ATTRIBUTES = 0x40086602, 0x401C5820

_KERNEL = "add_key request_key keyctl bpf perf_event_open userfaultfd syslog setns"
# Their arguments lie in memory, unseen by a filter. Programs fall back when told that they do not exist.
_OPAQUE = "clone3 io_uring_setup io_uring_enter io_uring_register"
_SHARED_WITH_HOST = """shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl mq_open mq_unlink
    inotify_add_watch fanotify_init"""
_METADATA = """chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat
    setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"""
_NEW_METADATA = (452, 463, 466, 469)  # fchmodat2, setxattrat, removexattrat, file_setattr: newer than some libseccomps
_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setparam sched_setscheduler sched_setattr"


class _Comparison(ctypes.Structure):
    _fields_ = (("arg", ctypes.c_uint), ("op", ctypes.c_int), ("a", ctypes.c_uint64), ("b", ctypes.c_uint64))


@cache
def compiled(*, namespaces: bool, internet: bool) -> bytes:
    """A BPF program. A call in another architecture's convention kills the caller."""
    if (machine := os.uname().machine) not in _MACHINES:
        raise IsolationUnavailable(f"the sandbox runs on {', '.join(_MACHINES)}, and not on {machine}")
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise IsolationUnavailable("libseccomp is missing; install the package libseccomp2 or libseccomp") from None
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    try:
        for call, tests in [*_always(internet), *(() if namespaces else _without_namespaces())]:
            number = call if isinstance(call, int) else library.seccomp_syscall_resolve_name(call.encode())
            action = _ERRNO | (errno.ENOSYS if call in _OPAQUE.split() else errno.EPERM)
            _succeeded(library.seccomp_rule_add_array(context, action, number, len(tests), _array(tests)), call)
        with open(memfd_create(), "rb") as file:
            _succeeded(library.seccomp_export_bpf(context, file.fileno()), "export")
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)


def _always(internet: bool) -> Iterator[_Rule]:
    yield from ((call, []) for call in f"{_KERNEL} {_OPAQUE}".split())
    yield from ((call, [(0, _MASKED, _NEW_USER_NAMESPACE, _NEW_USER_NAMESPACE)]) for call in ("clone", "unshare"))
    yield from (("ioctl", [_equals(1, request)]) for request in (_TIOCSTI, _TIOCLINUX))
    # Neither a read-only mount nor Landlock stops a connection to a Unix socket.
    families = (_INET, _INET6, _NETLINK) if internet else ()
    yield from (("socket", [_equals(0, family)]) for family in range(_NETLINK + 1) if family not in families)
    yield "socket", [(0, _EXCEEDS, _NETLINK, 0)]
    # A pair of streams stays a pair, but half of a datagram pair can send anywhere.
    yield "socketpair", [(0, _DIFFERS, _UNIX, 0)]
    yield from (("socketpair", [(1, _MASKED, 0xF, kind)]) for kind in (_DATAGRAM, _RAW))


def _without_namespaces() -> Iterator[_Rule]:
    """Landlock lets an owner change any file's metadata, and any process's limits and priority."""
    yield from ((call, []) for call in f"{_SHARED_WITH_HOST} {_METADATA}".split())
    yield from ((call, []) for call in _NEW_METADATA)
    yield "utimensat", [(1, _DIFFERS, 0, 0)]  # by path; `touch` uses a file that it has opened
    yield from (("ioctl", [_equals(1, request)]) for request in (_SET_FILE_FLAGS, _SET_FILE_ATTRIBUTES))
    yield from ((call, [(0, _DIFFERS, 0, 0)]) for call in _ON_A_PROCESS.split())
    for call, one_process in ("setpriority", 0), ("ioprio_set", 1):
        yield call, [(0, _DIFFERS, one_process, 0)]
        yield call, [(1, _DIFFERS, 0, 0)]


def _equals(argument: int, value: int) -> _Test:
    return argument, _MASKED, 0xFFFFFFFF, value  # the kernel ignores an int's upper half, so this must too


def _array(tests: list[_Test]) -> ctypes.Array[_Comparison]:
    return (_Comparison * len(tests))(*(_Comparison(*test) for test in tests))


def _succeeded(status: int, step: str | int) -> None:
    if status < 0:
        raise IsolationUnavailable(f"libseccomp failed at {step}: {os.strerror(-status)}; install version 2.5 or later")
