"""`interlock sandbox`."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from interlock_core import Blocked

from .._paths import state_path
from .options import Policy, Preset, engine_for
from .terminal import CommandError, complain

# As `timeout` and the shells have them, since low statuses are the command's own.
_OVER_LIMIT, _UNAVAILABLE, _REFUSED, _NOT_FOUND, _BROKEN_PIPE = 124, 125, 126, 127, 141


def sandbox(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="The program and its arguments.")],
    read: Annotated[list[str] | None, typer.Option(metavar="PATH", help="A file or folder to read.")] = None,
    write: Annotated[list[str] | None, typer.Option(metavar="PATH", help="One to read and change.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="HOST[:PORT]", help="A host to reach, through a proxy.")
    ] = None,
    allow_network: Annotated[bool, typer.Option("--allow-network", help="Open the whole network.")] = False,
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=VALUE]", help="A variable to set, or to pass on.")
    ] = None,
    workdir: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where it starts, within a grant.")] = None,
    timeout: Annotated[float | None, typer.Option(metavar="SECONDS", help="The time limit.")] = None,
    cpu_seconds: Annotated[float | None, typer.Option(metavar="SECONDS", help="CPU time for each process.")] = None,
    memory_mb: Annotated[float | None, typer.Option(metavar="MB", help="Memory for each process.")] = None,
    output_mb: Annotated[float | None, typer.Option(metavar="MB", help="The most that it may print.")] = None,
    check_output: Annotated[
        bool, typer.Option("--check-output", help="Hold the output back, and check it as a tool's result.")
    ] = False,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help="bubblewrap or landlock.")] = None,
    preset: Preset = None,
    policy: Policy = None,
) -> None:
    """Run a command with no network, a clean environment and only the paths that you grant. Needs Linux.

    Grants may be repeated. Each limit has a default, and 0 lifts it.

    \b
      interlock sandbox --write . -- python -m pytest
      interlock sandbox --allow-host example.com -- curl https://example.com
    """
    from subprocess import SubprocessError, TimeoutExpired

    from ..sandbox import IsolationUnavailable, OutputLimitExceeded, Sandbox, SandboxProfile

    limits = {"timeout": timeout, "cpu_seconds": cpu_seconds, "memory_mb": memory_mb, "output_mb": output_mb}
    engine = engine_for(preset, policy, Path(state_path()))
    try:
        profile = SandboxProfile(
            read or (),
            write or (),
            allow_network,
            allow_host or (),
            dict(map(_variable, env or ())),
            workdir=workdir,
            **{name: limit or None for name, limit in limits.items() if limit is not None},
        )
        confining = Sandbox(profile, backend=backend, engine=engine)
        result = confining.run(command, capture_output=check_output, input=sys.stdin, errors="surrogateescape")
    except ValueError as error:
        raise CommandError(str(error)) from None
    except Blocked as blocked:
        _stop(_REFUSED, blocked.decision.reason)
    except TimeoutExpired as error:
        _print(error.stdout, error.stderr)
        _stop(_OVER_LIMIT, f"the command was killed after {error.timeout:g} seconds; --timeout allows more")
    except OutputLimitExceeded as error:
        _print(error.stdout, error.stderr)
        _stop(_OVER_LIMIT, f"{error}, and was killed; --output-mb allows more")
    except (IsolationUnavailable, SubprocessError) as error:
        _stop(_UNAVAILABLE, str(error))
    except BrokenPipeError:
        raise typer.Exit(_BROKEN_PIPE) from None
    except OSError as error:
        if error.filename is None:
            raise
        status = _NOT_FOUND if isinstance(error, FileNotFoundError) else _REFUSED
        _stop(status, f"{error.filename}: {error.strerror}{_hint(error)}")
    _print(result.stdout, result.stderr)
    if profile.cpu_seconds and result.returncode == 128 + signal.SIGXCPU:
        _stop(_OVER_LIMIT, f"the command used {profile.cpu_seconds:g} seconds of CPU; --cpu-seconds allows more")
    raise typer.Exit(result.returncode)


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals and name not in os.environ:
        raise CommandError(f"--env {name}: there is no such variable to pass on")
    return name, value if equals else os.environ[name]


def _hint(error: OSError) -> str:
    if not str(error.strerror).endswith("in the sandbox"):
        return ""
    if os.path.isfile(error.filename) and not os.access(error.filename, os.X_OK):
        return "; it is not executable"
    return "; a program outside the system's folders needs --read"


def _print(*outputs: object) -> None:
    from ..sandbox.streams import Display

    for descriptor, text in enumerate(outputs, 1):
        Display(descriptor).show(str(text or "").encode(errors="surrogateescape"))


def _stop(status: int, message: str) -> NoReturn:
    complain(message)
    raise typer.Exit(status) from None
