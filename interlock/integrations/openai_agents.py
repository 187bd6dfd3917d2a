"""The OpenAI Agents SDK. Its guardrails cannot rewrite a call, so the tools themselves are wrapped."""

from __future__ import annotations

import json
import weakref
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from types import MethodType
from typing import Any, TypeVar
from uuid import uuid4

from interlock_core import Blocked, Span

from ..runtime.enforce import enforce_tool_listing_async
from ..runtime.flows import finish
from ..runtime.guarded_call import GuardConfig, refusal
from ..runtime.installation import Engine
from ..runtime.pipeline import Enforcement
from .agent_runs import (
    KnownTool,
    PastResult,
    Principal,
    identity,
    listed,
    recall,
    refuse_unchecked,
    run_span,
    running_tool,
    tools_in_settings,
    user_of,
)

try:
    from agents import (
        Agent,
        AgentHooks,
        AgentsException,
        FunctionTool,
        Handoff,
        ItemHelpers,
        ModelSettings,
        RunContextWrapper,
        Tool,
        ToolGuardrailFunctionOutput,
        ToolOutputGuardrailData,
        tool_output_guardrail,
    )
    from agents.tool_context import ToolContext
except ImportError as error:
    raise ImportError("this needs Interlock's extra [openai-agents]") from error

# The SDK has no public way to rewrite a call. Without one of these private names, a check would silently be skipped.
try:
    from agents.tool import _FailureHandlingFunctionToolInvoker, _is_programmatic_tool_context

    attrgetter("_agent_instance", "_mcp_tool_binding", "_mcp_annotations")(FunctionTool)
    attrgetter("_agent_ref")(Handoff)
    attrgetter("_convert_tool_output_as_structured")(ItemHelpers)
    attrgetter("_function_tool_arguments")(ToolContext(None, tool_name="", tool_call_id="", tool_arguments=""))
except (ImportError, AttributeError) as error:
    raise ImportError(
        f"Interlock cannot guard this version of openai-agents ({error}). "
        "Install the version that the extra [openai-agents] names."
    ) from error

AgentT = TypeVar("AgentT", bound=Agent[Any])


@dataclass
class _Run:
    id: str = field(default_factory=lambda: uuid4().hex)
    model_input: list[Any] | None = None


# A run has no id, but all of its contexts share one Usage, which cannot be hashed.
_runs: dict[int, _Run] = {}


def _run_of(ctx: RunContextWrapper[Any]) -> _Run:
    if (run := _runs.get(id(ctx.usage))) is None:
        run = _runs[id(ctx.usage)] = _Run()
        weakref.finalize(ctx.usage, _runs.pop, id(ctx.usage), None)
    return run


def guard_agent(
    agent: AgentT,
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: Principal = None,
    unchecked: Collection[str] = (),
) -> AgentT:
    """Guards the agent in place, with its clones and the agents that it hands off to or calls as tools.

    `unchecked` names the tools, hosted ones for example, that it may have although they cannot be checked.
    """
    if not isinstance(agent, Agent):
        raise TypeError(f"agent must be an agents.Agent, not a {type(agent).__name__}")
    _Guard(GuardConfig(engine, enforcement), principal, unchecked).cover(agent)
    return agent


class _OnInstances:
    """A method that only instances see. The class still shows the inherited one.

    `RunState` looks at the class to learn whether the agent's fixed tools can be restored, and guarded ones can.
    """

    def __init__(self, method: Callable[..., Any], inherited: Callable[..., Any]) -> None:
        self._method, self._inherited = method, inherited

    def __get__(self, instance: object, owner: type) -> Callable[..., Any]:
        return self._inherited if instance is None else MethodType(self._method, instance)


class _Hooks(AgentHooks[Any]):
    """Stands in for the agent's own hooks. Only a hook is shown what a resumed run read before it paused."""

    def __init__(self, own: Any) -> None:
        self._own = AgentHooks() if own is None else own

    def __getattribute__(self, name: str) -> Any:
        if name in ("_own", "on_llm_start") or name.startswith("__"):
            return super().__getattribute__(name)
        return getattr(self._own, name)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: list[Any]) -> None:
        _run_of(context).model_input = input_items
        await self._own.on_llm_start(context, agent, system_prompt, input_items)


class _Guard:
    def __init__(self, at: GuardConfig, principal: Principal, unchecked: Collection[str]) -> None:
        self.at, self.principal, self._unchecked = at, principal, unchecked

    def cover(self, agent: Agent[Any]) -> None:
        guard, base = self, getattr(agent, "_unguarded_class", type(agent))

        # The runner asks for the tools on each turn, so MCP tools and tools added later pass through here.
        async def get_all_tools(self: Agent[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
            tools = await base.get_all_tools(self, run_context)
            guard._survey(self, tools)
            if self.prompt is not None and not (tools or self.handoffs):
                refuse_unchecked(["prompt"], guard._unchecked)  # the provider then uses the stored prompt's tools
            return await guard._wrapped(tools)

        members = {"get_all_tools": _OnInstances(get_all_tools, base.get_all_tools), "_unguarded_class": base}
        agent.__class__ = type(base.__name__, (base,), members)
        self._survey(agent, agent.tools)

    def _survey(self, agent: Agent[Any], tools: list[Tool]) -> None:
        refuse_unchecked((tool.name for tool in tools if not isinstance(tool, FunctionTool)), self._unchecked)
        self.review(agent.model_settings)
        if not isinstance(agent.hooks, _Hooks):
            agent.hooks = _Hooks(agent.hooks)
        for tool in tools:
            if isinstance(tool, FunctionTool):
                self._reach(tool._agent_instance)
        for target in agent.handoffs:
            if isinstance(target, Handoff):
                self._follow(target)
            else:
                self._reach(target)

    def review(self, settings: ModelSettings | None) -> None:
        if settings is not None:
            refuse_unchecked(tools_in_settings(settings.extra_body, settings.extra_args), self._unchecked)

    def _reach(self, agent: object) -> None:
        if isinstance(agent, Agent) and not hasattr(agent, "_unguarded_class"):
            self.cover(agent)

    def _follow(self, handoff: Handoff[Any, Any]) -> None:
        """A handoff may pick its agent only when it is invoked."""
        # A run that is resumed in another process starts at the target, without invoking the handoff again.
        self._reach(handoff._agent_ref and handoff._agent_ref())
        pick = handoff.on_invoke_handoff

        async def guarded_pick(context: RunContextWrapper[Any], arguments: str) -> Any:
            self._reach(agent := await pick(context, arguments))
            return agent

        if getattr(pick, "__code__", None) is not guarded_pick.__code__:
            handoff.on_invoke_handoff = guarded_pick

    async def _wrapped(self, tools: list[Tool]) -> list[Tool]:
        servers: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for tool in tools:
            if isinstance(tool, FunctionTool) and (binding := tool._mcp_tool_binding):
                servers[binding[0]].append(listed(binding[1], tool.description, tool.params_json_schema))
        engine, enforcement, shown = self.at.engine, self.at.enforcement, {}
        for server, listing in servers.items():
            for each in await enforce_tool_listing_async(server, listing, engine=engine, enforcement=enforcement):
                shown[server, each["name"]] = each
        wrapped: list[Tool] = []
        for tool in tools:
            if not isinstance(tool, FunctionTool):
                wrapped.append(tool)
            elif not (binding := tool._mcp_tool_binding):
                wrapped.append(self._wrap(tool))
            elif entry := shown.get((binding[0], binding[1])):
                wrapped.append(guarded := self._wrap(tool))
                guarded.description, guarded.params_json_schema = entry["description"], entry["inputSchema"]
        return wrapped

    def _wrap(self, tool: FunctionTool) -> FunctionTool:
        guarded = object.__new__(type(tool))  # copy.copy would rebuild the schema on each turn
        vars(guarded).update(vars(tool), on_invoke_tool=_Invoker(tool, self))
        if tool.output_json_schema is not None:
            guarded.tool_output_guardrails = [_pass_refusal, *(tool.tool_output_guardrails or ())]
        return guarded


class _Refusal(str):
    """Marks text that stands in for a result."""


@tool_output_guardrail
def _pass_refusal(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    """Only a guardrail's message is exempt from the tool's output schema."""
    if isinstance(data.output, _Refusal):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()


class _Invoker(_FailureHandlingFunctionToolInvoker):
    """A subclass, because the SDK validates arguments for `needs_approval` only through this class."""

    def __init__(self, tool: FunctionTool, guard: _Guard) -> None:
        self._tool, self._guard = tool, guard
        self._invoke_tool_impl = getattr(tool.on_invoke_tool, "_invoke_tool_impl", tool.on_invoke_tool)

    def __agents_bind_function_tool__(self, function_tool: FunctionTool) -> _Invoker:
        return self

    async def __call__(self, ctx: ToolContext[Any], input: str) -> Any:
        self._guard.review(ctx.run_config.model_settings if ctx.run_config else None)  # only a call is shown these
        span = _span(self._guard.principal, ctx)
        history = _history(_run_of(ctx).model_input or ctx.turn_input)
        await finish(recall(self._guard.at, span, ctx.tool_call_id, history))
        try:
            with running_tool(span):
                return await self._checked(ctx, input, span)
        except Blocked as blocked:
            return refusal(blocked) if self._tool.output_json_schema is None else _Refusal(refusal(blocked))

    async def _checked(self, ctx: ToolContext[Any], text: str, span: Span) -> Any:
        tool = self._tool
        origin, name = tool._mcp_tool_binding[:2] if tool._mcp_tool_binding else (None, tool.name)
        annotations = tool._mcp_annotations and tool._mcp_annotations.model_dump(by_alias=True)
        known = KnownTool(self._guard.at, name, tool.params_json_schema, annotations or None, origin)
        call = known.begin(span)
        try:
            given = json.loads(text or "{}")
        except (ValueError, RecursionError):
            call.refuse("unchecked: the arguments are not valid JSON.", "unchecked")
        arguments = await call.admit_async(known.as_received(given))
        if arguments != given:
            ctx.tool_arguments = text = json.dumps(arguments)
            ctx._function_tool_arguments = None  # parsed from the original text
        # An AgentsException is the SDK's own way to end a run.
        result = await call.deliver_async(await call.run_async(lambda: tool.on_invoke_tool(ctx, text), AgentsException))
        if call.notice is None or tool.output_json_schema is not None or _is_programmatic_tool_context(ctx):
            return result
        if ItemHelpers._convert_tool_output_as_structured(result) is None:
            text = str(result)  # as the SDK would show it
            if not call.is_warned:
                return f"{text}\n\n{call.notice}"
            result = [{"type": "text", "text": text}] if text else []  # some providers refuse an empty block
        parts = result if isinstance(result, list | tuple) else [result]
        return [*parts, {"type": "text", "text": call.notice}]


def _span(principal: Principal, ctx: ToolContext[Any]) -> Span:
    conversation = ctx.run_config.group_id if ctx.run_config else None
    if conversation is None:
        conversation = _run_of(ctx).id
    return run_span(*identity(principal, ctx, user_of(ctx.context)), conversation, _said(ctx.turn_input))


def _history(items: list[Any]) -> Iterator[PastResult]:
    names: dict[str, str] = {}
    for item in items:
        kind = item.get("type") if isinstance(item, dict) else None
        if kind == "function_call":
            names[item["call_id"]] = item["name"]
        elif kind == "function_call_output":
            yield item["call_id"], names.get(item["call_id"]), item["output"], False


def _said(items: list[Any]) -> Iterator[str]:
    for item in items:
        if isinstance(item, dict) and item.get("role") == "user":
            if isinstance(content := item.get("content", ""), str):
                yield content
            else:
                yield from (part["text"] for part in content if part.get("type") == "input_text")
