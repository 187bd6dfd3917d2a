"""The hook's process. Start-up takes most of its time, so it imports the guard only if no sidecar answers.

It is run as a script, without `site`, or by `interlock hook AGENT`. Most agents run the call when a hook crashes, and
all of them deny it on exit status 2 with a message. A result is withheld only by an answer in the agent's own dialect.
"""

import _socket
import os
import sys

TYPE_CHECKING = False  # importing typing would cost more than the rest of this file
if TYPE_CHECKING:
    from collections.abc import Callable

AGENTS = ("claude-code", "codex", "gemini", "cursor", "copilot")
DENIED = 2
ASIDE = b"\0"  # in an answer with status 0, what follows this is for standard error
MAX_BYTES = 64 * 1024 * 1024

_SIDECAR_SECONDS = 5
_OWN_SECONDS = 20  # less than any agent waits before it runs the call unchecked
_AGENT_VARIABLES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME")
_FOLDER_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", *_AGENT_VARIABLES)
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main(args: list[str]) -> None:
    given = b""
    try:
        _set_alarm(lambda *_: _leave(*_refusal(args, given, "it ran out of time")))
        if args[:1] == ["claude-code"] and (project := os.environ.get("CLAUDE_PROJECT_DIR")):
            args = [*args, "--project-dir", project]  # a sidecar cannot see this process's environment
        given = sys.stdin.buffer.read(MAX_BYTES + 1)
        status, said = _ask_sidecar(args, given) or _answer_here(args, given)
    except BaseException as error:
        status, said = _refusal(args, given, f"{type(error).__name__}: {error}")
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


def _set_alarm(ring: "Callable[..., None]") -> None:
    if hasattr(_signal := __import__("_signal"), "alarm"):
        _signal.signal(_signal.SIGALRM, ring)
        _signal.alarm(_OWN_SECONDS)
    else:  # Windows has no alarm
        from threading import Timer

        Timer(_OWN_SECONDS, ring).start()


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
    _find_packages()
    from interlock.hooks.checking import answer

    return answer(args, given, os.getcwd())


def _refusal(args: list[str], given: bytes, cause: str) -> tuple[int, bytes]:
    try:
        _find_packages()
        from interlock.hooks.dialects import refusal

        return refusal(args, given, cause)
    except BaseException:
        return DENIED, failure(args, cause).encode(errors="replace")


def _find_packages() -> None:
    if sys.flags.no_site and "site" not in sys.modules:
        import site

        site.main()
        sys.path.append(os.path.dirname(_PACKAGE))


def _leave(status: int, said: bytes) -> None:
    output, _, errors = (b"", b"", said) if status else said.partition(ASIDE)
    try:
        for descriptor, text in (1, output), (2, errors):
            if text:
                with open(descriptor, "wb", closefd=False) as stream:
                    stream.write(text)
    except OSError:
        status = DENIED
    os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
