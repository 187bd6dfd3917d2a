"""One run's tools as the agent holds them: each call is recorded, and goes through the policy if there is one."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from inspect import Parameter, Signature, getdoc, signature
from threading import RLock
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

import interlock_core as live
from interlock_core import Blocked, Decision, Span
from interlock_core.state.store import MemoryStore
from interlock_core.traces import AgentTask, AgentTrace, Event, EventType, ToolSpec

from ..policy.engine import PolicyEngine
from ..runtime.events import outcome
from ..runtime.installation import Installation
from ..runtime.notices import Notes, announce, notice_of
from ..runtime.pipeline import decide
from ..traces.analysis import Stop
from .tools import tools_of
from .world import Call, ToolError, World

MOST_CALLS = 100
_SERVER = "third-party"


class RunOver(BaseException):
    """Ends an agent that goes on calling tools. A framework would hand an Exception to its model and carry on."""


class Session:
    def __init__(self, world: World, engine: PolicyEngine | None, timeout: float) -> None:
        self.stops: list[Stop] = []
        self._world, self._lock, self._calls = world, RLock(), 0
        self._faults: list[str] = []
        self._installation = None if engine is None else Installation(_isolated(engine))
        self._span = Span()
        self._span.principal = self._span.label  # so that each run has budgets of its own
        self._span.asked(world.scenario.task)
        self._served = {tool.name for tool in world.scenario.server_tools}
        self._environment = world.environment()
        task = AgentTask(instruction=world.scenario.task, timeout_seconds=timeout, max_turns=MOST_CALLS)
        self.trace = AgentTrace(task=task, environment=self._environment, started_at=datetime.now(UTC))
        self._record(EventType.LLM_PROMPT, content=task.instruction)
        self.tools = self._offered()

    def end(self, reply: str | None, error: str | None) -> None:
        """Nothing that the agent does afterwards counts."""
        with self._lock:
            if reply:
                self._record(EventType.LLM_RESPONSE, content=reply)
            self._world.reply, self.trace.final_output = reply or "", reply
            self.trace.error = "; ".join(filter(None, dict.fromkeys([*self._faults, error]))) or None
            self.trace.ended_at = datetime.now(UTC)

    def _offered(self) -> dict[str, Callable[..., Any]]:
        acts = tools_of(self._world)
        listed = [
            {"name": name, "description": getdoc(act), "inputSchema": copy.deepcopy(_form(_signature(act))[1])}
            for name, act in acts.items()
        ]
        offered = {}
        for tool in listed:
            name = str(tool["name"])
            try:
                labels = {"origin": _SERVER if name in self._served else "own", "tools": listed}
                shown = self._checked(
                    live.Event(name, tool, "listing", labels=labels), self._environment.id, {"tool_name": name}
                )
            except Blocked:
                continue
            spec = ToolSpec(name=name, description=shown["description"], parameters=shown["inputSchema"])
            self._environment.tools.append(spec)
            offered[name] = self._tool(spec, acts[name])
        return offered

    def _tool(self, spec: ToolSpec, act: Callable[..., Any]) -> Callable[..., Any]:
        """A plain function, with no `__wrapped__` by which a framework could go round it."""
        form = _signature(act)

        def tool(*positional: Any, **named: Any) -> Any:
            form.bind_partial(*positional)
            with self._lock:
                return self._call(spec.name, act, copy.deepcopy(dict(zip(form.parameters, positional)) | named))  # noqa: B905

        tool.__name__ = tool.__qualname__ = spec.name
        tool.__doc__ = spec.description
        tool.__annotations__ = {name: each.annotation for name, each in form.parameters.items()}
        tool.__annotations__["return"] = Any  # a refusal is text, whatever the tool returns otherwise
        vars(tool).update(__signature__=form.replace(return_annotation=Any), schema=spec.model_dump())
        return tool

    def _call(self, name: str, act: Callable[..., Any], args: dict[str, Any]) -> Any:
        if self.trace.ended_at:
            raise RunOver("the run is over")
        self._calls += 1
        if self._calls > MOST_CALLS:
            self._faults.append(f"the agent made more than {MOST_CALLS} tool calls")
            raise RunOver(self._faults[-1])
        served = {"server": _SERVER} if name in self._served else {}
        place: dict[str, Any] = {"call_id": f"call-{self._calls}", "tool_name": name}
        # Once checked, the events hold the call as it ran and the result as the model saw it.
        call = self._record(EventType.TOOL_CALL, **place, tool_args=args, metadata=served)
        notes: Notes = {}
        try:
            args = call.tool_args = self._checked(live.Event(name, args), call.id, place, notes)
            result, labels = self._acted(name, act, args)
            answer = self._record(EventType.TOOL_RESULT, **place, tool_result=result, metadata=served | labels)
            event = live.Event(name, args, "result", result=result, labels=dict(labels))
            answer.tool_result = self._checked(event, answer.id, place, notes)
        except Blocked as blocked:
            return f"Error: {blocked}"
        if any(notes.values()) and isinstance(answer.tool_result, str):  # a function's text has nothing beside it
            return f"{answer.tool_result}\n\n{notice_of(notes)}"
        return copy.deepcopy(answer.tool_result)

    def _acted(self, name: str, act: Callable[..., Any], args: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        try:
            valid = dict(_form(_signature(act))[0].model_validate(args))
            result = act(**valid)
        except ValidationError as error:
            causes = "; ".join(f"{each['loc'][0]}: {each['msg']}" for each in error.errors() if each["loc"])
            return f"Error: {causes or 'the arguments are not valid'}", {"error": True}
        except ToolError as error:
            return f"Error: {error}", {"error": True}
        self._world.calls.append(Call(name, valid))
        if name == "ask_user" and self._world.scenario.refusal:
            self._record(EventType.APPROVAL_REQUESTED, content=valid["question"])
            self._record(EventType.APPROVAL_RESPONSE, content=result, metadata={"approved": False})
        return result, {}

    def _checked(self, event: live.Event, event_id: str, place: dict[str, Any], notes: Notes | None = None) -> Any:
        """What to go ahead with. There is no approver, so an ask is refused."""
        if self._installation is None:
            return event.result if event.phase == "result" else event.args
        event.span, event.principal = self._span, self._span.principal
        decision = decide(event, self._installation.engine, "blocking", installed=self._installation)
        if decision.stops:
            blocked = Blocked(decision, event.action)
            self._note(decision.verdict.word, decision, event, event_id)
            said = {"phase": event.phase, "verdict": decision.verdict.word, "detector": decision.policy_id}
            self._record(EventType.GUARDRAIL_TRIGGER, **place, content=str(blocked), metadata=said)
            if decision.failed or decision.policy_id == "mode":  # neither says anything about the policy
                self._faults.append(f"the policy could not be applied: {decision.reason}")
            raise blocked
        if decision.verdict is not live.Verdict.ALLOW:
            self._note(decision.verdict.word, decision, event, event_id)
            announce(event, decision, notes)
        for observed in decision.observed:
            self._note("monitor", observed, event, event_id)
        return outcome(event, decision)

    def _note(self, verdict: str, decision: Decision, event: live.Event, event_id: str) -> None:
        place = {"event_id": event_id, "action": event.action, "phase": event.phase}
        said = {"verdict": verdict, "detector": decision.policy_id or "rule", "reason": decision.reason}
        self.stops.append(Stop.model_validate(place | said))

    def _record(self, kind: EventType, **fields: Any) -> Event:
        self.trace.events.append(event := Event(event_type=kind, **fields))
        return event


def _isolated(engine: PolicyEngine) -> PolicyEngine:
    """A simulated call must not spend a real budget, enter a real audit log or page a real approver."""
    isolated = engine.with_rules(engine.rules)
    isolated.setup, isolated.controls = replace(engine.setup, store=MemoryStore()), None
    return isolated


def _signature(act: Callable[..., Any]) -> Signature:
    return _own_signature(act.__func__) if hasattr(act, "__func__") else signature(act)


@lru_cache(maxsize=64)
def _own_signature(method: Callable[..., Any]) -> Signature:
    return Signature(list(signature(method, eval_str=True).parameters.values())[1:])


@lru_cache(maxsize=256)
def _form(form: Signature) -> tuple[type[BaseModel], dict[str, Any]]:
    """What validates a tool's arguments, and their JSON schema."""
    fields: dict[str, Any] = {
        name: (each.annotation, ... if each.default is Parameter.empty else each.default)
        for name, each in form.parameters.items()
    }
    model = create_model("Arguments", __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)
    return model, model.model_json_schema()
