"""Check one step of a coding agent. A sidecar runs this too, so its answers are the same."""

from __future__ import annotations

import json
import os
import re
from dataclasses import replace
from typing import Any

from interlock_core import Blocked, Decision, Effect, Event, PolicyError, Tool, Verdict
from interlock_core.packs import installed_packs
from interlock_core.spans import resume_span
from interlock_core.store import StoreError
from interlock_core.vocabulary import FOLDER_KEYS

from ..control.oversight import Oversight
from ..enforcement import enforce, outcome
from ..folders import stamp, state_path
from ..policy.plan import Plan, packs_for
from ..process import Installation, protect
from .dialects import BadInputError, Dialect, Json, Step, dialect_for, step_in
from .launcher import AGENTS, DENIED, MAX_BYTES, failure

_OPTIONS = ("--preset", "--policy", "--socket")
_NOTES = Tool(["reads"], {"prompt": "other", "description": "other", "content": "other", "plan": "other"})
# The agents' own tools, where a name misleads.
_TOOLS = {
    **dict.fromkeys(["Agent", "Task", "task", "TodoWrite", "write_todos", "update_plan", "ExitPlanMode"], _NOTES),
    **dict.fromkeys(["TaskCreate", "TaskUpdate", "AskUserQuestion", "ask_user", "BashOutput", "Skill"], _NOTES),
    "Monitor": Tool(["executes"]),
    "NotebookEdit": Tool(["writes"], {"notebook_path": "write_path", "new_source": "file_content"}),
    "read_many_files": Tool(["reads"], {"include": "read_path"}),
}

_loaded: dict[tuple[str, str], tuple[dict[str, Any], Installation]] = {}


class NotHereError(Exception):
    """The answer depends on the hook's own environment."""


def answer(args: list[str], given: bytes, cwd: str, *, in_sidecar: bool = False) -> tuple[int, bytes]:
    """The exit status, and what to print: on standard error if the status is not 0."""
    try:
        agent, options = _parsed(args)
        if (step := step_in(message := _message(given), cwd)) is None:
            return 0, b""
        policy = (named := options.get("--policy", "")) and os.path.join(cwd, os.path.expanduser(named))
        under = _installation(options.get("--preset", ""), policy, in_sidecar)
        said = _check(agent, dialect_for(agent, message), step, under)
        return 0, b"" if said is None else json.dumps(said).encode() + b"\n"
    except (BadInputError, PolicyError, StoreError) as error:
        return DENIED, failure(args, str(error).rstrip(".")).encode(errors="replace")


def _parsed(args: list[str]) -> tuple[str, dict[str, str]]:
    words = [part for arg in args[1:] for part in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if not args or args[0] not in AGENTS or len(words) != 2 * len(options) or options.keys() - set(_OPTIONS):
        raise BadInputError(f"it is run as `interlock hook {'|'.join(AGENTS)} [--preset NAME | --policy FILE]`")
    if "--preset" in options and "--policy" in options:
        raise BadInputError("give --preset or --policy, not both")
    return args[0], options


def _message(given: bytes) -> Json:
    if len(given) > MAX_BYTES:
        raise BadInputError(f"its input is larger than {MAX_BYTES} bytes")
    try:
        message = json.loads(given)
    except (ValueError, RecursionError):
        raise BadInputError("its input is not JSON") from None
    if not isinstance(message, dict):
        raise BadInputError("its input is not a JSON object")
    return message


def _installation(preset: str, policy: str, in_sidecar: bool) -> Installation:
    """Kept until its files change, which matters in a sidecar."""
    if (kept := _loaded.get((preset, policy))) and all(stamp(file) == was for file, was in kept[0].items()):
        return kept[1]
    stamps = {policy: stamp(policy)} if policy else {}
    plan = Plan(packs_for(policy) if policy else installed_packs())
    try:
        if policy:
            plan.add_file(policy)
        else:
            plan.add_preset(preset or "coding")
            plan.add_detectors([] if preset else ["origin"])
    finally:
        if in_sidecar and plan.variables:
            raise NotHereError(f"its policy takes {plan.variables[0]} from the environment")
    engine = plan.engine(state := _DeferredState())
    engine.setup.tools = {**_TOOLS, **engine.setup.tools}
    protect(engine)
    oversight: Oversight = engine.oversight
    if oversight.store is state:  # no command sets a mode there, and most calls need not open it
        engine.oversight = oversight = oversight.without_store()
    _loaded[preset, policy] = (
        {file: stamp(file) for file in plan.sources} | stamps,
        Installation(engine, oversight=oversight),
    )
    return _loaded[preset, policy][1]


class _DeferredState:
    """The user's state file, opened when first used, and again if it has been deleted since."""

    reach = "processes"
    path = _store = _inode = None

    def __getattr__(self, name: str) -> Any:
        if self._store is None or self._inode != _inode_of(state_path()):
            from ..sqlite_store import SqliteStore

            try:
                self._store, self._inode = SqliteStore(state_path()), _inode_of(state_path())
            except PolicyError as error:
                raise StoreError(f"{error}; deleting that file starts afresh") from None
        return getattr(self._store, name)


def _inode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


def _check(agent: str, dialect: Dialect, step: Step, under: Installation) -> Json | None:
    span, setup = resume_span(agent, step.session), under.engine.setup  # type: ignore[attr-defined]
    if step.phase == "prompt":
        if not isinstance(step.text, str):
            raise BadInputError("its prompt is not text")
        span.asked(step.text)
        span.share(setup, takes=False)
        return None
    implied = _implied(step, setup.profile(step.tool, None).effects)
    event = Event(step.tool, step.arguments | implied, "call", agent, span, labels={"cwd": step.cwd})
    if server := re.match(r"mcp__(.+?)__", step.tool):
        event.labels["origin"] = server[1]
    if step.phase != "call":
        event.phase, event.result = "result", dialect.shown(step.text)
        event.labels |= {"error": True} if step.phase == "error" else {}
    if step.phase != "call" or not dialect.prompts(step):
        under = replace(under, approver="queue")
    try:
        decision = enforce(event, None, "blocking", patience=0, under=under)
    except Blocked as blocked:
        decision = blocked.decision
    return None if decision.verdict is Verdict.ALLOW else _objection(dialect, step, event, decision, implied)


def _implied(step: Step, effects: frozenset[Effect]) -> Json:
    """What the agent leaves unsaid, as further arguments."""
    if Effect.EXECUTES in effects and FOLDER_KEYS.isdisjoint(step.arguments):
        return {"cwd": step.cwd}
    return {}


def _objection(dialect: Dialect, step: Step, event: Event, decision: Decision, implied: Json) -> Json:
    said = f"[Interlock] {decision.reason}"
    if decision.failed:
        said = failure([str(event.principal)], decision.reason.removesuffix(" Tell the user.").rstrip("."))
    if step.phase != "call":
        return dialect.replace(step, None if decision.stops else decision.modified_result, said)
    arguments = None
    if decision.modified_args is not None and decision.verdict is not Verdict.BLOCK:
        arguments = {key: item for key, item in outcome(event, decision).items() if key not in implied}
    if decision.stops:
        return dialect.stop(step, "ask" if decision.verdict is Verdict.ASK else "deny", said, arguments)
    return dialect.rewrite(step, arguments or {}, said)
