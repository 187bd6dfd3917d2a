"""Guard a FastMCP server: `server.add_middleware(InterlockMiddleware())`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from interlock_core import Blocked, Span, Tool
from interlock_core.spans import current_span

from ..conversations import span
from ..enforcement import Enforcement
from ..passage import Checkpoint, Passage, refusal
from ..process import Engine
from .mcp_objects import hints_of, with_fields, without_labels

try:
    from fastmcp import Context
    from fastmcp.exceptions import FastMCPError, PromptError, ResourceError, ToolError
    from fastmcp.server.middleware import CallNext, Middleware, MiddlewareContext
    from fastmcp.server.sessions import current_principal
    from fastmcp.tools import ToolResult
    from mcp.types import TextContent
    from mcp_types.version import MODERN_PROTOCOL_VERSIONS
except ImportError as error:
    raise ImportError("this needs Interlock's extra [fastmcp]") from error


class InterlockMiddleware(Middleware):
    """Checks tool calls, resource reads and prompt requests, and what each returns or raises.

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
        self._origin, self._at = origin, Checkpoint(engine, enforcement, principal)
        self._hints: dict[tuple[str, str], Tool | None] = {}
        self._channels: WeakKeyDictionary[object, str] = WeakKeyDictionary()

    async def on_call_tool(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        message = context.message
        passage = self._passage(context, message.name, await self._hints_for(context))

        async def run() -> Any:
            arguments = await passage.admit_async(without_labels(message.arguments))
            return await _answer(passage, context, call_next, arguments=arguments)

        result = await self._in_conversation(context, run, ToolError)
        if passage.notice and isinstance(result, ToolResult):
            return with_fields(result, content=[*result.content, TextContent(type="text", text=passage.notice)])
        return result

    async def on_read_resource(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        passage = self._passage(context, "mcp.read_resource")

        async def run() -> Any:
            asked = await passage.admit_async({"uri": str(context.message.uri)})
            return await _answer(passage, context, call_next, uri=asked["uri"])

        return await self._in_conversation(context, run, ResourceError)

    async def on_get_prompt(self, context: MiddlewareContext[Any], call_next: CallNext[Any, Any]) -> Any:
        message, passage = context.message, self._passage(context, "mcp.get_prompt")

        async def run() -> Any:
            asked = await passage.admit_async({"name": message.name, "arguments": without_labels(message.arguments)})
            return await _answer(passage, context, call_next, name=asked["name"], arguments=asked["arguments"])

        return await self._in_conversation(context, run, PromptError)

    def _passage(self, context: MiddlewareContext[Any], action: str, tool: Tool | None = None) -> Passage:
        at, served = self._at, context.fastmcp_context
        labels = {"origin": self._origin or (served and served.fastmcp.name)}
        return Checkpoint(at.engine, at.enforcement, at.principal, labels).passage(action, tool=tool)

    async def _hints_for(self, context: MiddlewareContext[Any]) -> Tool | None:
        if (served := context.fastmcp_context) is None:
            return None
        key = served.fastmcp.name, context.message.name
        if key not in self._hints and (tool := await served.fastmcp.get_tool(context.message.name)):
            self._hints[key] = hints_of(tool)
        return self._hints.get(key)

    async def _in_conversation(
        self, context: MiddlewareContext[Any], run: Callable[[], Awaitable[Any]], refuse: type[FastMCPError]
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


async def _answer(
    passage: Passage, context: MiddlewareContext[Any], call_next: CallNext[Any, Any], **admitted: Any
) -> Any:
    try:
        result = await call_next(context.copy(message=context.message.model_copy(update=admitted)))
    except Exception as error:
        failed = error
    else:
        return await passage.deliver_async(result, error=getattr(result, "is_error", False))
    raise await passage.failure_async(failed)
