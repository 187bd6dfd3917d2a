"""Guard a FastMCP server: `server.add_middleware(InterlockMiddleware())`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from operator import itemgetter
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from interlock_core import Blocked, Span, Tool
from interlock_core.state.spans import current_span

from ..runtime.enforce import enforce_tool_listing_async
from ..runtime.flows import finish
from ..runtime.guarded_call import GuardConfig, GuardedCall, refusal
from ..runtime.installation import Engine
from ..runtime.pipeline import Enforcement
from ..runtime.span import span
from .mcp_listings import HiddenTools
from .mcp_messages import CALL, INITIALIZE, LIST_TOOLS, PROMPT, READ, TEXTS, Screen, Tasks, log_withheld
from .mcp_objects import hints_of, with_fields, with_notice, without_labels

try:
    from fastmcp import Context
    from fastmcp.exceptions import FastMCPError, PromptError, ResourceError, ToolError
    from fastmcp.prompts import Message, PromptResult
    from fastmcp.resources import ResourceContent, ResourceResult
    from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
    from fastmcp.server.sessions import current_principal
    from fastmcp.tools import InputRequiredToolResult, ToolResult
    from fastmcp.utilities.components import FastMCPComponent
    from mcp import MCPError
    from mcp.types import INTERNAL_ERROR, TextContent
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS
    from pydantic import TypeAdapter
except ImportError as error:
    raise ImportError("this needs Interlock's extra [fastmcp]") from error

# The fields of a listed tool, resource or prompt that a model may be shown.
_SHOWN = {"name", "title", "description", "arguments", "parameters", "output_schema", "annotations", "meta"}


class InterlockMiddleware(Middleware):
    """Checks tool calls, resource reads and prompt requests, and the text that the server sends.

    `origin` is by default the server's name, and `principal` the authenticated user.
    """

    def __init__(
        self,
        *,
        origin: str | None = None,
        engine: Engine | None = None,
        enforcement: Enforcement = "blocking",
        principal: str | None = None,
    ) -> None:
        self._origin, self._at = origin, GuardConfig(engine, enforcement, principal)
        self._hints: dict[tuple[str, str], Tool | None] = {}
        self._channels: WeakKeyDictionary[object, str] = WeakKeyDictionary()
        self._hidden, self._tasks = HiddenTools(), Tasks()

    async def on_request(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        """Every request but those that have a method of their own below."""
        self._watch(context)
        method = context.method or ""
        if method in (CALL, READ, PROMPT, LIST_TOOLS):
            return await call_next(context)
        result = await call_next(context)

        async def run() -> Any:
            call = self._tasks.call_for(method, context.message)
            checked = await finish(self._screen(context).message(method, result, call))
            if call is not None and isinstance(checked, dict) and checked.get("result"):
                return {**checked, "result": with_notice(checked["result"], call.notice)}
            return checked

        if (text := TEXTS.get(method)) and (text.entries or text is TEXTS[INITIALIZE]):
            # A server's account of itself is the same for all, and says nothing of what a conversation has read.
            screen = self._screen(context, Span(self._at.principal))
            if not isinstance(result, list | tuple):
                return await finish(screen.message(method, result))
            shown = [(each, await finish(screen.entries(text.action, [_as_shown(each)]))) for each in result]
            return [_updated(each, *checked) for each, checked in shown if checked]
        return await self._in_conversation(context, run, partial(MCPError, INTERNAL_ERROR))

    async def on_list_tools(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        tools, at = await call_next(context), self._at
        check = partial(
            enforce_tool_listing_async, engine=at.engine, enforcement=at.enforcement, span=Span(at.principal)
        )
        listed = [{**_as_shown(tool), "index": index} for index, tool in enumerate(tools)]
        # A server may add and change its own tools, so they are checked without its name, which keys a baseline.
        passed = await check("", listed)
        if len(passed) < len(listed):  # a policy may refuse tools only for coming from a server that has no name
            passed += await check(self._name(context) or "", [tool for tool in listed if tool not in passed])
        shown = sorted(self._hidden.review(listed, passed), key=itemgetter("index"))
        return [_updated(tools[tool["index"]], tool) for tool in shown]

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        message = context.message
        call = self._begin(context, message.name, await self._hints_for(context))

        async def run() -> Any:
            if message.name in self._hidden:
                call.refuse("mcp_listing: this tool was hidden when it was listed. Do not use it.", "mcp_listing")
            arguments = await call.admit_async(without_labels(message.arguments))
            return await self._answer(call, context, call_next, arguments=arguments)

        result = await self._in_conversation(context, run, ToolError)
        self._tasks.note(result, call)
        if call.notice and isinstance(result, ToolResult) and not isinstance(result, InputRequiredToolResult):
            return with_fields(result, content=[*result.content, TextContent(type="text", text=call.notice)])
        return result

    async def on_read_resource(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        call = self._begin(context, "mcp.read_resource")

        async def run() -> Any:
            asked = await call.admit_async({"uri": str(context.message.uri)})
            return await self._answer(call, context, call_next, uri=asked["uri"])

        return await self._in_conversation(context, run, ResourceError)

    async def on_get_prompt(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        message, call = context.message, self._begin(context, "mcp.get_prompt")

        async def run() -> Any:
            asked = await call.admit_async({"name": message.name, "arguments": without_labels(message.arguments)})
            return await self._answer(call, context, call_next, name=asked["name"], arguments=asked["arguments"])

        return await self._in_conversation(context, run, PromptError)

    async def _answer(
        self, call: GuardedCall, context: MiddlewareContext[Any], call_next: CallNext[Any, Any], **admitted: Any
    ) -> Any:
        message = context.message.model_copy(update=admitted)
        try:
            result = await call.run_async(lambda: call_next(context.copy(message=message)))
        except FastMCPError as error:
            if call.is_warned:  # an error is a single text, so the notice can only follow it
                error.args = (f"{error}\n\n{call.notice}",)
            raise
        screen = self._screen(context)
        if (asked := getattr(result, "input_required", None)) is not None:
            return with_fields(result, input_required=await finish(screen.whole(call, asked)))
        checked = await finish(screen.message(context.method or "", result, call))
        return _with_warning(checked, call.notice or "") if call.is_warned else checked

    def _watch(self, context: MiddlewareContext[Any]) -> None:
        """Check what a handler sends to the client on its own, such as an elicitation. No middleware sees that."""
        served = context.fastmcp_context
        if served is None or served.request_context is None or "_notify_raw" in vars(session := served.session):
            return
        screen, request, notify = self._screen(context), session.send_request, session._notify_raw

        async def send_request(message: Any, *args: Any, **kwargs: Any) -> Any:
            return await request(await finish(screen.unasked(message)), *args, **kwargs)

        async def notify_raw(channel: Any, method: str, params: Any) -> None:
            try:
                params = await finish(screen.message(method, params, self._tasks.call_for(method, params)))
            except Blocked as blocked:
                log_withheld(method, blocked)
            else:
                await notify(channel, method, params)

        vars(session).update(send_request=send_request, _notify_raw=notify_raw)

    def _name(self, context: MiddlewareContext[Any]) -> str | None:
        served = context.fastmcp_context
        return self._origin or (served.fastmcp.name if served else None)

    def _config(self, context: MiddlewareContext[Any]) -> GuardConfig:
        at = self._at
        return GuardConfig(at.engine, at.enforcement, at.principal, {"origin": self._name(context)})

    def _begin(self, context: MiddlewareContext[Any], action: str, tool: Tool | None = None) -> GuardedCall:
        return self._config(context).begin(action, tool=tool)

    def _screen(self, context: MiddlewareContext[Any], span: Span | None = None) -> Screen:
        return Screen(partial(self._config(context).begin, span=span), asynchronous=True)

    async def _hints_for(self, context: MiddlewareContext[Any]) -> Tool | None:
        if (served := context.fastmcp_context) is None:
            return None
        key = served.fastmcp.name, context.message.name
        if key not in self._hints and (tool := await served.fastmcp.get_tool(context.message.name)):
            self._hints[key] = hints_of(tool)
        return self._hints.get(key)

    async def _in_conversation(
        self, context: MiddlewareContext[Any], run: Callable[[], Awaitable[Any]], refuse: Callable[[str], Exception]
    ) -> Any:
        try:
            with self._conversation(context.fastmcp_context):
                return await run()
        except Blocked as blocked:
            raise refuse(refusal(blocked)) from None

    def _conversation(self, served: Context | None) -> AbstractContextManager[Span]:
        user = current_principal()
        session = self._session(served)
        if session is None and user is None:  # nothing ties this request to another, unless the host has
            return nullcontext(outer) if (outer := current_span.get()) else span(self._at.principal)
        return span(self._at.principal or user, id=f"mcp:{session}:{user}")

    def _session(self, served: Context | None) -> str | None:
        if served is None or (request := served.request_context) is None:
            return None
        if request.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            return served.session_id
        if request.request is not None:  # since 2026-07-28, HTTP has no sessions
            return None
        # Here `session_id` is new for each request, and only the channel to the client lasts.
        channel = served.session._connection.outbound
        return self._channels.get(channel) or self._channels.setdefault(channel, uuid4().hex)


def _with_warning(result: Any, notice: str) -> Any:
    """The notice as a resource's last part, or as a prompt's last message."""
    if isinstance(result, ResourceResult):
        return result.model_copy(update={"contents": [*result.contents, ResourceContent(notice)]})
    if isinstance(result, PromptResult):
        return result.model_copy(update={"messages": [*result.messages, Message(notice)]})
    return result


def _as_shown(component: FastMCPComponent) -> dict[str, Any]:
    return component.model_dump(include=_SHOWN, exclude_none=True)


def _updated(component: FastMCPComponent, checked: dict[str, Any]) -> FastMCPComponent:
    """A copy with the fields that the check rewrote, if there are any."""
    fields: dict[str, Any] = type(component).model_fields
    changes = {
        name: TypeAdapter(fields[name].annotation).validate_python(checked.get(name))
        for name, given in _as_shown(component).items()
        if checked.get(name) != given
    }
    return component.model_copy(update=changes) if changes else component
