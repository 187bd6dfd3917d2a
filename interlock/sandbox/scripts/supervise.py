"""`supervise.py PLAN_FD STATUS_FD`: run a command under Landlock, and leave none of its processes behind.

It reports as bubblewrap does: a failure to start on standard error, and otherwise an exit code on STATUS_FD.
"""

import ctypes
import marshal
import os
import resource
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from typing import Any, NoReturn
else:
    import _signal as signal  # `signal` imports enum, which takes milliseconds

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_SET_PDEATHSIG, _SET_SECCOMP, _CAPBSET_DROP, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 22, 24, 36, 38
_SCOPED_ABI = 6  # the first that keeps signals inside the sandbox
_SCOPES = 0b11  # signals and abstract sockets

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_CHAR, _MAKE_BLOCK, _TRUNCATE, _IOCTL_DEV = (
    1 << bit for bit in (0, 1, 2, 3, 6, 11, 14, 15)
)
_ALL = (1 << 16) - 1
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS = {"read": _EXECUTE | _READ_FILE | _READ_DIR, "write": _ALL & ~(_MAKE_CHAR | _MAKE_BLOCK | _IOCTL_DEV)}
_AWAITED = {signal.SIGCHLD, signal.SIGTERM}

libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: int | bytes) -> int:
    result: int = getattr(libc, function)(*(ctypes.c_long(each) if type(each) is int else each for each in arguments))
    if result < 0:
        raise OSError(f"{function} {arguments[0]!r}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, value: int, extra: int | bytes = 0) -> None:
    call("prctl", option, value, extra, 0, 0)


def restrict_files(grants: list[tuple[bytes, str]]) -> None:
    ruleset = call("syscall", _CREATE_RULESET, struct.pack("QQQ", _ALL, 0, _SCOPES), 24, 0)
    for path, access in grants:
        opened = os.open(path, os.O_PATH)
        rights = _RIGHTS[access] & (_ALL if os.path.isdir(opened) else _OF_FILES)
        call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, opened), 0)
        os.close(opened)
    call("syscall", _RESTRICT_SELF, ruleset, 0)


def drop_capabilities() -> None:
    for capability in range(64):  # only root may, and with no_new_privs nobody needs to
        libc.prctl(_CAPBSET_DROP, *map(ctypes.c_long, (capability, 0, 0, 0)))
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))


def restrict_calls(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program)
    prctl(_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(instructions)))


def become(plan: "dict[str, Any]", failed: int) -> "NoReturn":
    step = "confining"
    try:
        os.setsid()
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.chdir(plan["workdir"])
        os.get_exec_path()  # it imports a module, which may be out of reach afterwards
        prctl(_SET_NO_NEW_PRIVS, 1)
        restrict_files(plan["grants"])
        drop_capabilities()
        restrict_calls(plan["seccomp"])
        for kind, limit in plan["limits"]:
            resource.setrlimit(kind, limit)
        step = "execvp"
        os.execvpe(plan["argv"][0], plan["argv"], plan["env"])
    except BaseException as error:
        os.write(failed, f"{step}: {getattr(error, 'strerror', None) or error}".encode())
    finally:
        os._exit(1)


def wait_for(command: int) -> int:
    """Its exit code, as a shell gives it. Orphans are reaped meanwhile."""
    while signal.sigwait(_AWAITED) == signal.SIGCHLD:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == command:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return 128 + signal.SIGKILL


def children() -> list[int]:
    with open(f"/proc/self/task/{os.getpid()}/children", "rb") as listing:
        return [*map(int, listing.read().split())]


def end_all() -> None:
    """Each process that dies hands its children to this one. Killing groups catches those that keep forking."""
    own_group = os.getpgrp()
    while left := children():
        for pid in left:
            os.kill(pid, signal.SIGKILL)
            if (group := os.getpgid(pid)) != own_group:
                os.killpg(group, signal.SIGKILL)
        for pid in left:
            os.waitpid(pid, 0)


def main(plan_fd: int, status_fd: int) -> None:
    with open(plan_fd, "rb") as file:
        plan = marshal.load(file)
    os.set_inheritable(status_fd, False)
    if libc.syscall(*map(ctypes.c_long, (_CREATE_RULESET, 0, 0, 1))) < _SCOPED_ABI:
        sys.exit("it needs Linux 6.12 or later, with Landlock enabled")
    children()  # fails now, rather than at the end, on a kernel that cannot list them
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    prctl(_SET_CHILD_SUBREAPER, 1)
    prctl(_SET_PDEATHSIG, signal.SIGTERM)
    if os.getppid() != plan["parent"]:
        sys.exit("the process that asked for it is gone")
    failure, failed = os.pipe()
    if not (command := os.fork()):
        become(plan, failed)
    try:
        os.close(failed)
        if cause := os.read(failure, 1000):
            sys.exit(cause.decode(errors="replace"))
        code = wait_for(command)
    finally:
        end_all()
    os.write(status_fd, b'{"exit-code": %d}\n' % code)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
