"""Pydantic AI: a capability, since a toolset wrapper would miss the tools given to the agent directly."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from interlock_core import Blocked, Span

from ..runtime.enforce import enforce_tool_listing_async
from ..runtime.flows import finish
from ..runtime.guarded_call import GuardConfig, GuardedCall, refusal
from ..runtime.installation import Engine
from ..runtime.pipeline import Enforcement
from .agent_runs import (
    KnownTool,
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
from .mcp_messages import Screen

try:
    from pydantic_ai import RunContext, exceptions
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.messages import InstructionPart, TextContent, ToolCallPart, ToolReturn, ToolReturnPart
    from pydantic_ai.models import ModelRequestContext
    from pydantic_ai.tools import ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset, WrapperToolset
except ImportError as error:
    raise ImportError("this needs Interlock's extra [pydantic-ai]") from error

_CONTROL_FLOW = exceptions.ApprovalRequired, exceptions.CallDeferred, exceptions.AgentRunError
_RETRIES = exceptions.ModelRetry, exceptions.ToolRetryError
_TOLD_TO_MODEL = (*_RETRIES, exceptions.ToolFailed, exceptions.ToolFailedError)
_HANDLED_HERE = (*_CONTROL_FLOW, exceptions.SkipToolExecution, *_TOLD_TO_MODEL)
_REMEMBERED_TOOLS = 1024


@dataclass(kw_only=True)
class InterlockCapability(AbstractCapability[Any]):
    """Checks every tool call of an agent, in one span for each conversation.

    `unchecked` names the native and external tools that the agent may have although they cannot be checked.
    """

    engine: Engine | None = None
    enforcement: Enforcement = "blocking"
    principal: Principal = None
    unchecked: Collection[str] = ()
    _tools: dict[str, tuple[ToolDefinition, KnownTool]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        self._at = GuardConfig(self.engine, self.enforcement)
        if self.defer_loading:
            raise ValueError("defer_loading would leave it to the model whether its tools are checked")

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # to see calls as other capabilities left them

    async def before_run(self, ctx: RunContext[Any]) -> None:
        self._span(ctx)  # a turn without tool calls holds the user's words too

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        offered = request_context.model_request_parameters
        native = [tool.kind for tool in offered.native_tools if tool.kind != "tool_search"]
        external = [tool.name for tool in offered.function_tools if tool.kind == "external"]
        refuse_unchecked([*native, *external, *tools_in_settings(request_context.model_settings)], self.unchecked)
        return request_context

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _CheckedInstructions(toolset, self)

    async def prepare_tools(self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        servers: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for tool in tool_defs:
            if origin := _origin(tool):
                servers[origin].append(listed(tool.name, tool.description, tool.parameters_json_schema))
        shown = {
            each["name"]: {"description": each["description"], "parameters_json_schema": each["inputSchema"]}
            for server, listing in servers.items()
            for each in await enforce_tool_listing_async(
                server, listing, engine=self.engine, enforcement=self.enforcement, span=self._span(ctx)
            )
        }
        return [
            replace(tool, **shown[tool.name]) if tool.name in shown else tool
            for tool in tool_defs
            if tool.name in shown or not _origin(tool)
        ]

    async def wrap_tool_validate(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: Any,
        handler: Callable[[Any], Awaitable[dict[str, Any]]],
    ) -> dict[str, Any]:
        """What a tool's `args_validator` tells the model is checked like the tool's own error."""
        try:
            return await handler(args)
        except _TOLD_TO_MODEL as error:
            told = error
        try:
            failure = await _retold(self._known(tool_def).begin(self._span(ctx)), told)
        except Blocked as blocked:
            failure = exceptions.ToolFailed(refusal(blocked))
        raise failure

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        span, known = self._span(ctx), self._known(tool_def)
        guarded = known.begin(span)
        results = (part for message in ctx.messages for part in message.parts if isinstance(part, ToolReturnPart))
        history = ((each.tool_call_id, each.tool_name, each.content, each.outcome != "success") for each in results)
        await finish(recall(self._at, span, call.tool_call_id, history))
        try:
            arguments = await guarded.admit_async(known.as_received(args))
            with running_tool(span):
                return await _checked(guarded, handler(arguments))
        except Blocked as blocked:
            reason = refusal(blocked)
        raise exceptions.ToolFailed(reason)  # ModelRetry would end the run at the second refusal

    def _span(self, ctx: RunContext[Any]) -> Span:
        # Not the history's user parts, which also carry what tools returned.
        parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or ()
        said = (getattr(part, "content", str(part)) for part in parts if isinstance(part, str | TextContent))
        user = user_of(ctx.deps) if ctx.user_id is None else ctx.user_id
        return run_span(*identity(self.principal, ctx, user), ctx.conversation_id or ctx.run_id, said)

    def _known(self, tool: ToolDefinition) -> KnownTool:
        remembered = self._tools.get(tool.name)
        if remembered is None or remembered[0] != tool:
            if len(self._tools) >= _REMEMBERED_TOOLS:
                self._tools = {}
            claims = tool.annotations
            hints = {"readOnlyHint": claims.read_only, "destructiveHint": claims.destructive} if claims else None
            known = KnownTool(self._at, tool.name, tool.parameters_json_schema, hints, _origin(tool))
            remembered = self._tools[tool.name] = tool, known
        return remembered[1]


@dataclass
class _CheckedInstructions(WrapperToolset[Any]):
    """Checks the instructions of the MCP servers among the agent's toolsets. The application wrote all others."""

    guard: InterlockCapability

    async def get_instructions(self, ctx: RunContext[Any]) -> Any:
        parts: Any = await super().get_instructions(ctx)
        toolsets: list[Any] = []
        if parts and (mcp := sys.modules.get("pydantic_ai.mcp")):
            self.apply(lambda each: toolsets.append(each) if isinstance(each, mcp.MCPToolset) else None)
        for toolset in toolsets:
            if (given := await toolset.get_instructions(ctx)) and (text := given.content):
                at = replace(self.guard._at, labels={"origin": toolset.id or "mcp"})
                screen = Screen(partial(at.begin, span=self.guard._span(ctx)), asynchronous=True)
                if (safe := await finish(screen.instructions(text))) != text:
                    parts = [_rewritten(part, text, safe or "") for part in parts]
        return parts


def _rewritten(part: InstructionPart, old: str, new: str) -> InstructionPart:
    """A changed part loses its toolset's id, without which later changes cannot be appended."""
    return replace(part, content=part.content.replace(old, new), on_change="rewrite") if old in part.content else part


def _origin(tool: ToolDefinition) -> str | None:
    """The MCP server, for a tool that has the metadata which an MCP toolset gives."""
    return (tool.toolset_id or "mcp") if {"meta", "annotations"} <= (tool.metadata or {}).keys() else None


async def _checked(call: GuardedCall, running: Awaitable[Any]) -> Any:
    try:
        result = await call.run_async(lambda: running, _HANDLED_HERE)
    except _CONTROL_FLOW:
        raise
    except exceptions.SkipToolExecution as skipped:
        raise exceptions.SkipToolExecution(await _delivered(call, skipped.result)) from None
    except _TOLD_TO_MODEL as error:
        failure = await _retold(call, error)
    else:
        return await _delivered(call, result)
    raise failure


async def _retold(call: GuardedCall, error: Exception) -> Exception:
    text = await call.deliver_async(str(error), error=True)
    if call.is_warned:  # an error is a single text, so the notice can only follow it
        text = f"{text}\n\n{call.notice}"
    if text == str(error):
        return error
    return exceptions.ModelRetry(text) if isinstance(error, _RETRIES) else exceptions.ToolFailed(text)


async def _delivered(call: GuardedCall, result: Any) -> Any:
    if not isinstance(result, ToolReturn):
        result = await call.deliver_async(result)
        return result if call.notice is None else ToolReturn(result, content=call.notice)
    value = await call.deliver_async(result.return_value)  # the metadata is the application's, not the model's
    content = result.content and await call.deliver_async(result.content)
    if call.notice is not None:
        content = [*([content] if isinstance(content, str) else content or ()), call.notice]
    return replace(result, return_value=value, content=content)
