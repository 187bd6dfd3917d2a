"""Check one step of a coding agent. A sidecar runs this too, so its answers are the same."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from interlock_core import Decision, Event, PolicyError, Span, Verdict
from interlock_core.model.errors import StoreError
from interlock_core.plugins.registry import installed_registry
from interlock_core.state.spans import resume_span

from .._paths import stamp
from ..policy.controls import OperatorControls
from ..policy.plan import Plan, registry_for
from ..runtime.events import outcome
from ..runtime.installation import Installation, protect
from ..runtime.pipeline import decide
from . import prompts, subagents, tools
from .dialects import Dialect, dialect_for, printed, refusal, warning
from .launcher import AGENTS, ASIDE, failure
from .state import UserState
from .steps import BadInputError, Json, Step, message_in, step_in

_OPTIONS = ("--preset", "--policy", "--socket", "--project-dir")
_NO_ROOM = (
    "[Interlock] The guard checked this result but failed to store it: the disk may be full. For a while, "
    "it will ask about calls that it cannot trace. Tell the user."
)
_NOTICE_SECONDS = 600
_ABOUT_CALLS = "notice:calls"

_loaded: dict[tuple[str, str], tuple[dict[str, Any], Installation]] = {}


class NotHereError(Exception):
    """The answer depends on the hook's own environment."""


def answer(args: list[str], given: bytes, cwd: str, *, in_sidecar: bool = False) -> tuple[int, bytes]:
    """The exit status, and what to print: on standard error if the status is not 0, or after `ASIDE`."""
    try:
        agent, options = _parsed(args)
        dialect = dialect_for(agent, message := message_in(given))
        if (step := step_in(message, cwd, options.get("--project-dir", ""))) is None:
            return 0, dialect.silence
        policy = (named := options.get("--policy", "")) and os.path.join(cwd, os.path.expanduser(named))
        check = _Check(agent, dialect, step, _installation(options.get("--preset", ""), policy, in_sidecar))
        said = {"prompt": check.prompt, "call": check.call}.get(step.phase, check.result)()
        return 0, printed(dialect, said) + check.aside
    except (BadInputError, PolicyError, StoreError) as error:
        return refusal(args, given, str(error).rstrip("."))


def _parsed(args: list[str]) -> tuple[str, dict[str, str]]:
    words = [part for arg in args[1:] for part in (arg.split("=", 1) if arg.startswith("--") else [arg])]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if not args or args[0] not in AGENTS or len(words) != 2 * len(options) or options.keys() - set(_OPTIONS):
        raise BadInputError(f"it is run as `interlock hook {'|'.join(AGENTS)} [--preset NAME | --policy FILE]`")
    if "--preset" in options and "--policy" in options:
        raise BadInputError("give --preset or --policy, not both")
    return args[0], options


def _installation(preset: str, policy: str, in_sidecar: bool) -> Installation:
    """Kept until its files change, which matters in a sidecar."""
    if (kept := _loaded.get((preset, policy))) and all(stamp(file) == was for file, was in kept[0].items()):
        return kept[1]
    stamps = {policy: stamp(policy)} if policy else {}
    plan = Plan(registry_for(policy) if policy else installed_registry())
    try:
        if policy:
            plan.add_file(policy)
        else:
            plan.add_preset(preset or "coding")
    finally:
        if in_sidecar and plan.variables:
            raise NotHereError(f"its policy takes {plan.variables[0]} from the environment")
    engine = plan.engine(state := UserState())
    engine.setup.known_tools = tools.DECLARED
    protect(engine)
    controls = engine.controls or OperatorControls()
    if controls.store is state:  # no command sets a mode there, and most calls need not open it
        engine.controls = controls = controls.without_store()
    _loaded[preset, policy] = (
        {file: stamp(file) for file in plan.sources} | stamps,
        Installation(engine, controls=controls),
    )
    return _loaded[preset, policy][1]


class _Check:
    """One step's way through the engine. Each phase's method gives the JSON to print, or None for no objection."""

    def __init__(self, agent: str, dialect: Dialect, step: Step, installation: Installation) -> None:
        self.agent, self.dialect, self.step = agent, dialect, step
        self.installation = (
            installation if step.phase == "call" and dialect.prompts(step) else replace(installation, approver="queue")
        )
        self.setup = installation.engine.setup  # type: ignore[attr-defined]
        self.aside = b""

    def prompt(self) -> Json | None:
        try:
            session = self._session()
        except Exception:  # reported below, when the prompt cannot be stored either
            session = self.step.session
        span = resume_span(self.agent, session)
        typed, others = prompts.split(self.step, self.dialect, is_delegated=session != self.step.session)
        self._record_request(span, typed)
        notices = []
        for tool, text in others:
            decision = self._decide(Event(tool, {}, "result", self.agent, span, text))
            if decision.stops:
                return self.dialect.refuse_prompt(self._notice(decision))
            if decision.verdict is not Verdict.ALLOW:
                notices.append(self._notice_beside(decision))
        return self.dialect.tell(self.step, " ".join(dict.fromkeys(notices))) if notices else None

    def call(self) -> Json | None:
        step, event = self.step, self._event()
        if (decision := self._decide(event)).verdict is Verdict.ALLOW:
            return None
        said, arguments = self._notice(decision), None
        if decision.modified_args is not None and decision.verdict is not Verdict.BLOCK:
            implied = self._implied()
            arguments = {key: item for key, item in outcome(event, decision).items() if key not in implied}
            arguments |= {key: item for key, item in step.arguments.items() if key in implied}
        asks = decision.verdict is Verdict.ASK and self.dialect.prompts(step)
        if decision.warning and (asks or not (decision.stops or self.dialect.hears(step))):
            self._keep_warning(event.conversation, decision)
        if decision.verdict is Verdict.WARN:
            return self.dialect.tell(step, said) if self.dialect.hears(step) else None
        if decision.stops:
            return self.dialect.stop(step, "ask" if asks else "deny", said, arguments if asks else None)
        return self.dialect.rewrite(step, arguments or {}, said)

    def result(self) -> Json | None:
        step, event, losses = self.step, self._event(), self._losses()
        event.phase, event.result = "result", self.dialect.shown(step)
        if (answered := prompts.answers(step, event.result)) is not None:
            self._record_request(event.conversation, answered)
            return None
        event.labels |= {"error": True} if step.phase == "error" else {}
        decision = self._decide(event)
        if decision.stops:
            return self.dialect.replace(step, None, self._notice(decision))
        span, about_file = event.conversation, f"notice:{step.arguments.get('file_path')!a}"
        if step.event == "beforeReadFile":  # this event can only deny, so a warning waits for the call's result
            if decision.verdict is not Verdict.ALLOW:
                self._swap_notice(span, about_file, self._notice_beside(decision))
            return None
        notices = [
            self._swap_notice(span, _ABOUT_CALLS, None),
            self._swap_notice(span, about_file, None) if (step.event, step.tool) == ("postToolUse", "Read") else None,
            None if decision.verdict is Verdict.ALLOW else self._notice(decision),
        ]
        said = " ".join(filter(None, notices))
        if decision.verdict is Verdict.MODIFY:
            return self.dialect.replace(step, decision.modified_result, said)
        if self._losses() > losses:
            return self.dialect.tell_both(step, f"{said} {_NO_ROOM}".lstrip())
        return self.dialect.tell(step, said) if said else None

    def _session(self) -> str:
        if not self.dialect.delegates_with or self.setup.store is None:
            return self.step.session
        return subagents.owner(self.step, self.dialect.delegates_with, self.setup.store)

    def _implied(self) -> Json:
        return tools.implied(self.step, self.setup.profile(self.step.tool, None).effects)

    def _event(self) -> Event:
        step, span = self.step, resume_span(self.agent, self._session())
        labels = {"origin": step.server} if step.server else {}
        return Event(step.tool, tools.arguments_of(step) | self._implied(), "call", self.agent, span, labels=labels)

    def _decide(self, event: Event) -> Decision:
        event.labels |= {"cwd": self.step.cwd} | ({"project": self.step.project} if self.step.project else {})
        return decide(event, None, "blocking", max_wait=0, installed=self.installation)

    def _notice(self, decision: Decision) -> str:
        if decision.failed:
            return failure([self.agent], decision.reason.removesuffix(" Tell the user.").rstrip("."))
        return f"[Interlock] {'Warning. ' * (decision.verdict is Verdict.WARN)}{decision.reason}"

    def _notice_beside(self, decision: Decision) -> str:
        """For a text that the agent cannot change."""
        return self._notice(decision) if decision.verdict is Verdict.WARN else warning(self._notice(decision))

    def _record_request(self, span: Span, typed: str) -> None:
        """The user's words always go through. If they are lost, the guard only asks more often."""
        losses = self._losses()
        span.asked(typed)
        try:
            span.share(self.setup, load=False)
            cause = "the disk may be full" if self._losses() > losses else ""
        except Exception as error:
            cause = str(error) if isinstance(error, StoreError) else type(error).__name__
        if cause:
            said = f"Interlock failed to store this prompt ({cause}), so it may ask about what you have requested.\n"
            self.aside = ASIDE + said.encode(errors="replace")

    def _losses(self) -> int:
        return getattr(self.setup.store, "losses", 0)

    def _keep_warning(self, span: Span, decision: Decision) -> None:
        """The answer to this call cannot tell the model, so the warning goes with the next result."""
        said = f"[Interlock] Warning about a call of {self.step.tool!r:.100}. {decision.warning}"
        store, key = span.state(self.setup, _ABOUT_CALLS)
        store.update(
            key, lambda kept: kept if said in (kept or "") else f"{kept or ''} {said}".lstrip(), _NOTICE_SECONDS
        )

    def _swap_notice(self, span: Span, about: str, notice: str | None) -> str | None:
        """Keep a notice for a later step, and return the one that was kept before."""
        store, key = span.state(self.setup, about)
        if (kept := store.get(key)) != notice:
            store.update(key, lambda _: notice, _NOTICE_SECONDS)
        return kept  # type: ignore[no-any-return]
