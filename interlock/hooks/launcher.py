"""The hook's process. Starting is its whole cost, so it imports next to nothing until it knows that no sidecar helps.

It is run as a script, without `site`, or by `interlock hook AGENT`. Most agents run the call when a hook crashes, and
all of them deny it on exit status 2 with a message.
"""

import _socket
import os
import sys

AGENTS = ("claude-code", "codex", "gemini", "cursor", "copilot")
DENIED = 2
MAX_BYTES = 64 * 1024 * 1024

_SIDECAR_SECONDS = 5
_OWN_SECONDS = 20  # less than any agent waits before it runs the call unchecked
_FOLDER_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME")
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main(args: list[str]) -> None:
    try:
        if hasattr(_signal := __import__("_signal"), "alarm"):
            _signal.signal(_signal.SIGALRM, lambda *_: _leave(DENIED, failure(args, "it ran out of time").encode()))
            _signal.alarm(_OWN_SECONDS)
        given = sys.stdin.buffer.read(MAX_BYTES + 1)
        status, said = _ask_sidecar(args, given) or _answer_here(args, given)
    except BaseException as error:
        status, said = DENIED, failure(args, f"{type(error).__name__}: {error}").encode(errors="replace")
    _leave(status, said)


def failure(args: list[str], cause: str) -> str:
    agent = args[0] if args and args[0] in AGENTS else "AGENT"
    return (
        f"Interlock's hook failed, so this was refused unchecked: {cause}. Tell the user, who can run "
        f"`interlock doctor` in their own terminal to mend it, or `interlock hook uninstall {agent}` to remove it.\n"
    )


def surroundings() -> str:
    """What a sidecar must share with this process to give the same answer."""
    variables = (os.environ.get(name, "") for name in _FOLDER_VARIABLES)
    return "\n".join([_PACKAGE, str(os.stat(__file__).st_mtime_ns), *variables])


def socket_path() -> str:
    """Where the sidecar listens, unless it is told otherwise."""
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        return os.path.join(runtime, "interlock", "guard.sock")
    return os.path.expanduser("~/.interlock/guard.sock")


def _ask_sidecar(args: list[str], given: bytes) -> tuple[int, bytes] | None:
    """In hexadecimal, since importing json would take longer than all the rest."""
    path = args[args.index("--socket") + 1] if "--socket" in args[:-1] else socket_path()
    fields = os.fsencode("\0".join([surroundings(), os.getcwd(), *args]))
    try:
        if os.name != "posix" or os.stat(path).st_uid != os.geteuid():
            return None
        peer, reply = _socket.socket(_socket.AF_UNIX), bytearray()
        peer.settimeout(_SIDECAR_SECONDS)
        peer.connect(path)
        peer.sendall(b'{"v":1,"id":0,"hook":["%b","%b"]}\n' % (fields.hex().encode(), given.hex().encode()))
        while not reply.endswith(b"\n") and (more := peer.recv(1 << 16)):
            reply += more
        answer = bytes.fromhex(reply.split(b'"answer":"')[1].removesuffix(b'"}\n').decode())
        return (answer[0], answer[1:]) if reply.endswith(b"\n") else None
    except (OSError, IndexError, ValueError):
        return None


def _answer_here(args: list[str], given: bytes) -> tuple[int, bytes]:
    import gc

    gc.disable()  # nothing lives long enough to be worth collecting
    if sys.flags.no_site:
        import site

        site.main()
        sys.path.append(os.path.dirname(_PACKAGE))
    from interlock.hooks.checking import answer

    return answer(args, given, os.getcwd())


def _leave(status: int, said: bytes) -> None:
    try:
        with open(2 if status else 1, "wb", closefd=False) as stream:
            stream.write(said)
    except OSError:
        status = DENIED
    os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
