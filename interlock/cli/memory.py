"""`interlock memory`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .operating import KEY_VARIABLE, KeyFolder, caller, controls_of, reporting
from .options import Json, Policy, Preset
from .terminal import CommandError, as_json, plain, say

if TYPE_CHECKING:
    from ..memory import Memory, Record

memory = typer.Typer(help="Review and manage a guarded memory.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The memory's SQLite file.")]
Id = Annotated[int, typer.Argument(metavar="ID", help="A record's number.")]
Namespace = Annotated[str | None, typer.Option(metavar="NAME", help="By default, `default`.")]


@contextmanager
def _opened(file: Path, keys: Path | None, *, as_caller: bool = True, creates: bool = False) -> Iterator[Memory]:
    from ..control.anchors import is_anchored
    from ..memory import Memory

    with reporting():
        controls = controls_of(None, keys)
        if not (creates or file.exists() or is_anchored(controls.keyring, file)):
            raise CommandError(f"{file}: there is no such file")
        with Memory(file, keys=keys) as opened:
            yield opened.acting_for(caller(controls)) if as_caller else opened


def _show(records: list[Record], json_output: bool = False) -> None:
    if json_output:
        print(as_json([record.as_data() for record in records]))
    for record in () if json_output else records:
        facts = f"{record.status}, {record.authority.name.lower()}, from {record.origin}:"
        say(plain(record.id, "bold"), plain(facts, "dim"), record.text)


@memory.command()
def remember(
    file: File,
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    origin: Annotated[str, typer.Option("--origin", metavar="ORIGIN", help="Where the text is from.")] = "human",
    namespace: Namespace = None,
    keys: KeyFolder = None,
) -> None:
    """Store a text, by default on the operator's own word."""
    with _opened(file, keys, creates=True) as opened:
        _show([opened.remember(text, origin, namespace=namespace)])


@memory.command()
def recall(
    file: File,
    query: Annotated[str, typer.Argument(metavar="QUERY")],
    namespace: Namespace = None,
    limit: int = 10,
    keys: KeyFolder = None,
    json_output: Json = False,
) -> None:
    """Search a memory."""
    with _opened(file, keys) as opened:
        _show(opened.recall(query, namespace=namespace, limit=limit), json_output)


@memory.command()
def show(file: File, id: Id, keys: KeyFolder = None, json_output: Json = False) -> None:
    """Show a record, even a hidden one, and all that was derived from it."""
    with _opened(file, keys) as opened:
        _show([opened.get(id), *opened.descendants(id)], json_output)


@memory.command()
def quarantine(file: File, id: Id, keys: KeyFolder = None) -> None:
    """Hide a record and all that was derived from it."""
    with _opened(file, keys) as opened:
        _show(opened.quarantine(id))


@memory.command()
def release(file: File, id: Id, keys: KeyFolder = None) -> None:
    """Let a quarantined record be recalled again."""
    with _opened(file, keys) as opened:
        _show([opened.release(id)])


@memory.command()
def authority(
    file: File,
    id: Id,
    level: Annotated[str, typer.Argument(metavar="untrusted|observed|verified|authoritative")],
    keys: KeyFolder = None,
) -> None:
    """Raise or lower a record's authority. Lowering it lowers its descendants."""
    with _opened(file, keys) as opened:
        _show([opened.set_authority(id, level)])


@memory.command()
def forget(file: File, id: Id, keys: KeyFolder = None) -> None:
    """Erase a record's text."""
    with _opened(file, keys) as opened:
        opened.forget(id)
    say(f"Forgot record {id}.")


@memory.command()
def verify(file: File, keys: KeyFolder = None) -> None:
    """Check a memory against its anchor. Exits 1, and halts its users, if it has been tampered with."""
    with _opened(file, keys, as_caller=False) as opened:
        say(f"The memory is intact: {opened.verify()} records.")


@memory.command()
def repair(file: File, keys: KeyFolder = None) -> None:
    """Set a tampered memory aside, and keep the records whose seals hold, as observed at most."""
    from ..memory.memory import repair

    with reporting():
        controls = controls_of(None, keys)
        sound, lost = repair(file, controls.keyring, caller(controls))
    say(f"Kept {sound} records and left out {lost}. `interlock mode normal` lifts the lockdown.")


@memory.command()
def serve(file: File, preset: Preset = None, policy: Policy = None, keys: KeyFolder = None) -> None:
    """Offer remember and recall as an MCP server on stdio, under the runtime key in INTERLOCK_KEY."""
    from ..control.access import Keys
    from ..memory import Memory
    from ..runtime.installation import install

    try:
        from ..memory.mcp_server import server_for
    except ImportError:
        raise CommandError("this needs version 2 of the MCP SDK; install Interlock with the extra [mcp]") from None
    with reporting():
        keyring, key = controls_of(policy, keys).keyring, os.environ.get(KEY_VARIABLE)
        if not key or (agent := Keys(keyring).caller(key)).is_operator:
            raise CommandError(f"set {KEY_VARIABLE} to a runtime key, which `interlock keys create` makes")
        install(preset=preset, policy=policy)
        with Memory(file, keys=keyring.folder, key=key) as opened:
            server_for(opened, agent.principal).run()
