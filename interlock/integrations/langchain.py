"""LangChain: guarded copies of tools, and a middleware that guards a whole agent."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NotRequired, TypeVar, cast
from uuid import uuid4

from interlock_core import Blocked, Span

from ..runtime import flows
from ..runtime.guarded_call import GuardConfig, GuardedCall, refusal
from ..runtime.installation import Engine
from ..runtime.pipeline import Approve, Enforcement
from .agent_runs import (
    KnownTool,
    Principal,
    hosted_names,
    identity,
    recall,
    refuse_unchecked,
    run_span,
    running_tool,
    tools_in_settings,
    user_of,
)

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import HumanMessage, ToolMessage
    from langchain_core.tools import BaseTool
    from langchain_core.utils.pydantic import get_fields
    from langgraph.config import get_config
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest, ToolRuntime
    from langgraph.types import Command
except ImportError as error:
    raise ImportError("this needs Interlock's extra [langchain]") from error

from .langchain_pauses import Pause, clear_spent_answer

ToolT = TypeVar("ToolT", bound=BaseTool)
_Tool = Callable[[dict[str, Any]], Any]
_REMEMBERED_TOOLS = 1024


def guard_langchain_tools(
    tools: Iterable[ToolT],
    *,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
) -> list[ToolT]:
    """Tools that look the same to the model, and raise Blocked where the policy says so."""
    if isinstance(tools, BaseTool):
        raise TypeError("tools must be a list of tools, not a single tool")
    at = GuardConfig(engine, enforcement, principal)
    return [_guarded(tool, at) for tool in tools]


def _guarded(tool: ToolT, at: GuardConfig) -> ToolT:
    if not isinstance(tool, BaseTool):
        raise TypeError(f"only a BaseTool can be guarded, not a {type(tool).__name__}; make one with @tool")
    known = _known(tool, at)
    fields = [*get_fields(tool.get_input_schema()), *tool._injected_args_keys]
    injected = set(fields).difference(tool._filter_injected_args(dict.fromkeys(fields)))
    first = next(iter(tool.args), "input")

    def opened(given: Any) -> tuple[Any, Callable[[dict[str, Any]], Any]]:
        """The model's own arguments, and how to put them back in the form that they came in."""
        if isinstance(given, str):
            return {first: given}, lambda arguments: arguments.get(first, "")
        if not isinstance(given, dict):
            return given, lambda arguments: arguments
        kept = {key: given[key] for key in injected if key in given}
        own = {key: value for key, value in given.items() if key not in kept}
        return known.as_received(own), lambda arguments: arguments | kept

    def opened_call(given: Any) -> tuple[Any, Callable[[dict[str, Any]], Any]]:
        if not isinstance(given, dict) or given.get("type") != "tool_call":
            return opened(given)
        own, close = opened(given["args"])
        return own, lambda arguments: {**given, "args": close(arguments)}

    # Each of the four methods calls the same one on the original tool, since a subclass may have overridden it.
    class Guarded(type(tool)):  # type: ignore[misc]
        def invoke(self, input: Any, config: Any = None, **options: Any) -> Any:
            own, close = opened_call(input)
            return _call(known.begin(None), own, lambda safe: tool.invoke(close(safe), config, **options))

        async def ainvoke(self, input: Any, config: Any = None, **options: Any) -> Any:
            own, close = opened_call(input)
            return await _acall(known.begin(None), own, lambda safe: tool.ainvoke(close(safe), config, **options))

        def run(self, tool_input: Any, *more: Any, **options: Any) -> Any:
            own, close = opened(tool_input)
            return _call(known.begin(None), own, lambda safe: tool.run(close(safe), *more, **options))

        async def arun(self, tool_input: Any, *more: Any, **options: Any) -> Any:
            own, close = opened(tool_input)
            return await _acall(known.begin(None), own, lambda safe: tool.arun(close(safe), *more, **options))

        def __setattr__(self, name: str, value: Any) -> None:
            super().__setattr__(name, value)
            if not name.startswith("_"):  # a setting such as handle_tool_error acts where the tool runs
                setattr(tool, name, value)

    guarded = tool.model_copy()
    object.__setattr__(guarded, "__class__", Guarded)
    return guarded


class _State(AgentState[Any]):
    interlock_run: NotRequired[Annotated[str, PrivateStateAttr]]
    interlock_identity: NotRequired[Annotated[tuple[str | None, str | None], PrivateStateAttr]]


class InterlockMiddleware(AgentMiddleware[_State, Any]):
    """Checks every tool call of an agent. List it last, so that it sees calls as other middleware left them.

    With `interrupt=True` an ask pauses the graph, and `Command(resume=True)` approves it.
    `unchecked` names the provider's own tools that the agent may have although they cannot be checked.
    """

    state_schema = _State

    def __init__(
        self,
        *,
        engine: Engine | None = None,
        enforcement: Enforcement = "blocking",
        principal: Principal = None,
        interrupt: bool = False,
        unchecked: Collection[str] = (),
    ) -> None:
        super().__init__()
        self._at, self._principal, self._unchecked = GuardConfig(engine, enforcement), principal, unchecked
        self._interrupt = interrupt
        self._known: dict[str, tuple[BaseTool | None, KnownTool]] = {}

    def before_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        """The run's id stands in for a thread id. Its identity is saved, because someone else may resume it."""
        return {"interlock_run": uuid4().hex, "interlock_identity": self._identity(_as_for_tools(state, runtime))}

    async def abefore_agent(self, state: _State, runtime: Any) -> dict[str, Any]:
        return self.before_agent(state, runtime)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        refuse_unchecked([*hosted_names(request.tools), *tools_in_settings(request.model_settings)], self._unchecked)
        return handler(request)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        return await self.wrap_model_call(request, handler)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        span = flows.run(self._span(request, asynchronous=False))
        try:
            with running_tool(span):
                return _call(*self._prepared(request, handler, span))
        except GraphInterrupt:
            clear_spent_answer(asynchronous=False)
            raise
        except Blocked as blocked:
            return _refusal(request, blocked)

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        span = await flows.finish(self._span(request, asynchronous=True))
        try:
            with running_tool(span):
                return await _acall(*self._prepared(request, handler, span))
        except GraphInterrupt:
            await clear_spent_answer(asynchronous=True)
            raise
        except Blocked as blocked:
            return _refusal(request, blocked)

    def _identity(self, runtime: Any) -> tuple[str | None, str | None]:
        signed_in = getattr(getattr(runtime, "server_info", None), "user", None)
        settings = runtime.config.get("configurable", {})
        users = getattr(signed_in, "identity", None), user_of(runtime.context), settings.get("user_id")
        return identity(self._principal, runtime, next((each for each in users if each is not None), None))

    def _span(self, request: ToolCallRequest, *, asynchronous: bool) -> flows.Steps:
        runtime, state = request.runtime, request.state
        who, user = state.get("interlock_identity") or self._identity(runtime)
        thread = runtime.config.get("configurable", {}).get("thread_id")
        # A message with a source is one that LangChain wrote, such as a summary that retells tool results.
        said = (
            str(message.text)
            for message in state["messages"]
            if isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs
        )
        span = run_span(who, user, state["interlock_run"] if thread is None else thread, said)
        results = (message for message in state["messages"] if isinstance(message, ToolMessage))
        history = ((each.tool_call_id, each.name, each.content, each.status == "error") for each in results)
        yield from recall(self._at, span, request.tool_call["id"], history, asynchronous=asynchronous)
        return span

    def _prepared(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any], span: Span
    ) -> tuple[GuardedCall, Any, _Tool, Approve | None]:
        call, tool = request.tool_call, request.tool
        remembered = self._known.get(call["name"])
        if remembered is None or remembered[0] is not tool:
            if len(self._known) >= _REMEMBERED_TOOLS:
                self._known = {}
            fresh = KnownTool(self._at, call["name"], {}) if tool is None else _known(tool, self._at)
            remembered = self._known[call["name"]] = tool, fresh
        known = remembered[1]
        guarded, pause = known.begin(span), Pause(call["id"])
        # The answer is read even without `interrupt`, since a worker that had it may have paused the call.
        arguments = pause.resumed(guarded, known.as_received(call["args"]))
        approve = pause.approve if self._interrupt else None
        return guarded, arguments, lambda safe: handler(request.override(tool_call={**call, "args": safe})), approve


def _as_for_tools(state: _State, runtime: Any) -> ToolRuntime[Any, Any]:
    """A `principal` function is given a tool's runtime, which also has the state and the config."""
    shared = "context", "store", "stream_writer", "execution_info", "server_info"
    given = {name: getattr(runtime, name) for name in shared}
    return ToolRuntime(state=state, config=get_config(), tool_call_id=None, **given)


def _refusal(request: ToolCallRequest, blocked: Blocked) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(refusal(blocked), name=call["name"], tool_call_id=call["id"], status="error")


def _known(tool: BaseTool, at: GuardConfig) -> KnownTool:
    # MCP adapters put the server's annotations in the metadata.
    return KnownTool(at, tool.name, {"properties": tool.args}, tool.metadata)


def _call(call: GuardedCall, arguments: Any, tool: _Tool, approve: Approve | None = None) -> Any:
    result = call.run(partial(tool, call.admit(arguments, approve)), GraphBubbleUp)
    return flows.run(_delivered(result, call, call.deliver))


async def _acall(call: GuardedCall, arguments: Any, tool: _Tool, approve: Approve | None = None) -> Any:
    result = await call.run_async(partial(tool, await call.admit_async(arguments, approve)), GraphBubbleUp)
    return await flows.finish(_delivered(result, call, call.deliver_async))


def _delivered(result: Any, call: GuardedCall, deliver: Callable[..., Any]) -> flows.Steps:
    """The result with each part that a model reads checked, and with the notice of any rewrite or warning."""
    read: list[tuple[Any, bool]] = []

    def note(part: Any, failed: bool, in_message: bool) -> Any:
        read.append((part, failed))
        return part

    _mapped(result, note)
    checked = []
    for part, failed in read:
        checked.append((yield deliver(part, error=failed)))
    parts, notice = iter(checked), call.notice

    def put(part: Any, failed: bool, in_message: bool) -> Any:
        safe = next(parts)
        if notice is None or not in_message:
            return safe
        if isinstance(safe, str):
            if not call.is_warned:
                return f"{safe}\n\n{notice}"
            safe = [{"type": "text", "text": safe}] if safe else []  # some providers refuse an empty block
        return [*safe, {"type": "text", "text": notice}]

    return _mapped(result, put)


def _mapped(result: Any, change: Callable[[Any, bool, bool], Any]) -> Any:
    """The result with `change` applied to each part that a model reads. Artifacts and routing are not such parts."""
    if isinstance(result, ToolMessage):
        content = change(result.content, result.status == "error", True)
        return result if content is result.content else result.model_copy(update={"content": content})
    if isinstance(result, list) and result and all(isinstance(each, ToolMessage | Command) for each in result):
        return [_mapped(each, change) for each in result]
    if not isinstance(result, Command):
        return change(result, False, False)
    update = result.update
    if not isinstance(update, Mapping) or not isinstance(update.get("messages"), list):
        return replace(result, update=_mapped(update, change))
    # A handoff passes the history along, with the user's own words. They got their id on entering the state.
    messages = [
        each if isinstance(each, HumanMessage) and each.id else _mapped(each, change) for each in update["messages"]
    ]
    rest = change({key: value for key, value in update.items() if key != "messages"}, False, False)
    return replace(result, update={**cast("dict[str, Any]", rest), "messages": messages})
