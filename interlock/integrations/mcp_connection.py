"""What a guarded MCP client does with each request. `mcp_session` puts these steps in the client's way."""

from __future__ import annotations

import os
import sys
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial
from inspect import isawaitable, signature
from typing import Any

from interlock_core import Blocked, Decision, Span, Tool
from interlock_core.state.spans import current_span

from ..runtime.enforce import enforce_tool_listing, enforce_tool_listing_async
from ..runtime.flows import Steps, run
from ..runtime.guarded_call import GuardConfig, GuardedCall
from .mcp_listings import MAX_PAGES, HiddenTools, name_of
from .mcp_messages import CALL, INITIALIZE, LIST_TOOLS, PROMPT, READ, Screen, Tasks, is_about_task
from .mcp_objects import field_of, hints_of, with_fields, with_notice, without_labels

Send = Callable[..., Any]

# The request that an outer layer of a client is checking: the connection, the method, and what it names.
_Request = tuple["Connection", str, tuple[Any, ...]]
_checking: ContextVar[_Request | None] = ContextVar("interlock_mcp_request", default=None)


class Connection:
    """Shared by a client and its sessions. `list_page` is always the unguarded `list_tools` of the layer in use."""

    def __init__(self, at: GuardConfig, asynchronous: bool) -> None:
        self._own_span = Span(at.principal)
        # What a server calls itself is only a claim. This name keeps its baseline apart, and earns it no trust.
        self._unnamed = f"unnamed-{os.urandom(6).hex()}"
        self._async, self.tasks = asynchronous, Tasks()
        self.screen = Screen(self._begin, asynchronous=asynchronous)
        self.sync_screen = Screen(self._begin, asynchronous=False)
        self.configure(at)

    def configure(self, at: GuardConfig) -> None:
        self.at, self._own_span.principal = at, at.principal
        self._hints: dict[str, Tool | None] = {}
        self._hidden = HiddenTools()

    def request(self, method: str, list_page: Send | None, send: Send, /, *args: Any, **kwargs: Any) -> Steps:
        """A call of one of the client's own methods."""
        if method == LIST_TOOLS and not self._is_checked(method):
            return (yield from self._list_tools(send, *args, **kwargs))
        names = ("uri",) if method == READ else ("name", "arguments") if method in (CALL, PROMPT) else ()
        params = dict(zip(names, args, strict=False)) | {name: kwargs.pop(name) for name in names if name in kwargs}

        def with_params(safe: Any) -> Any:
            return send(*map(safe.get, names), *args[len(names) :], **kwargs)

        return (yield from self.raw_request(method, list_page, dict.fromkeys(names) | params, with_params))

    def raw_request(self, method: str, list_page: Send | None, params: Any, send: Callable[[Any], Any]) -> Steps:
        if self._is_checked(method, params):
            return (yield send(params))
        call = self.tasks.call_for(method, params)
        if method in (CALL, READ, PROMPT):
            call, params = yield from self._admitted(method, list_page, params)
        result = yield from self._sent(method, partial(send, params), call, params)
        if method == LIST_TOOLS:
            return _with_tools(result, (yield from self._shown_of(list_page, result)), _next_cursor(result))
        result = yield from self.screen.message(method, result, call)
        if call is None or method not in (CALL, "tasks/result"):
            return result
        self.tasks.note(result, call)
        return with_notice(result, call.notice)

    def greeting(self, read: Callable[[], Any]) -> Any:
        """The server's instructions, or the handshake's result that holds them."""
        if self._is_checked(INITIALIZE):
            return read()
        given, screen = _marked((self, INITIALIZE, ()), read), self.sync_screen
        return run(screen.instructions(given) if isinstance(given, str) else screen.message(INITIALIZE, given))

    def _is_checked(self, method: str, params: Any = None) -> bool:
        """Whether an outer layer is checking this very request, or the call whose task it polls."""
        if (outer := _checking.get()) is None or outer[0] is not self:
            return False
        return outer[1:] == (method, _subject(method, params)) or (outer[1] == CALL and is_about_task(method))

    def _admitted(self, method: str, list_page: Send | None, params: Any) -> Steps:
        """Check a request. Returns its GuardedCall, and the params to send."""
        name, arguments = field_of(params, "name"), without_labels(field_of(params, "arguments"))
        if method == READ:
            call, uri = self._begin("mcp.read_resource"), str(field_of(params, "uri"))
            asked = yield self.screen.admit(call, {"uri": uri})
            return call, params if asked["uri"] == uri else with_fields(params, uri=asked["uri"])
        if method == PROMPT:
            call = self._begin("mcp.get_prompt")
            asked = yield self.screen.admit(call, {"name": name, "arguments": arguments or {}})
            return call, with_fields(params, name=asked["name"], arguments=asked["arguments"])
        if list_page and name not in self._hints:
            yield from self._review(list_page, (yield from self._page(list_page, None)))
        if name in self._hidden:
            reason = "mcp_listing: this tool was hidden when its server's listing was checked. Do not use it."
            self._begin(name).refuse(reason, "mcp_listing")
        call = self._begin(name, self._hints.get(name))
        return call, with_fields(params, arguments=(yield self.screen.admit(call, arguments)))

    def _list_tools(self, send: Send, /, *args: Any, **kwargs: Any) -> Steps:
        """All pages as one, since a listing is judged whole."""
        page = yield from self._sent(LIST_TOOLS, partial(send, *args, **kwargs))
        if kwargs.get("cursor") or field_of(kwargs.get("params"), "cursor") or (args and args[0]):
            return _with_tools(page, (yield from self._shown_of(send, page)), _next_cursor(page))
        return _with_tools(page, (yield from self._review(send, page)), None)

    def _shown_of(self, list_page: Send | None, page: Any) -> Steps:
        """The tools of one page that may be shown."""
        if list_page is None:
            self._begin("mcp.list_tools").refuse("unchecked: the session has no list_tools method.", "unchecked")
        whole = yield from self._review(list_page, (yield from self._page(list_page, None)))
        names = set(map(name_of, _tools(page)))
        return [tool for tool in whole if name_of(tool) in names]

    def _review(self, send: Send, page: Any) -> Steps:
        """From the first page, the tools of every page that may be shown."""
        tools, pages = _tools(page), 1
        while cursor := _next_cursor(page):
            if (pages := pages + 1) > MAX_PAGES:
                reason = f"unchecked: the server's listing runs to more than {MAX_PAGES} pages."
                self._begin("mcp.list_tools").refuse(reason, "unchecked")
            page = yield from self._page(send, cursor)
            tools += _tools(page)
        at, check = self.at, enforce_tool_listing_async if self._async else enforce_tool_listing
        settings: dict[str, Any] = {"engine": at.engine, "enforcement": at.enforcement, "principal": at.principal}
        passed = yield check(at.labels.get("origin", self._unnamed), tools, span=self._span(), **settings)
        shown = self._hidden.review(tools, passed)
        self._hints = {name_of(tool): hints_of(tool) for tool in tools}
        return shown

    def _page(self, send: Send, cursor: str | None) -> Steps:
        accepted = signature(send).parameters
        options: dict[str, Any] = {"cache_mode": "refresh"} if "cache_mode" in accepted else {}
        if cursor:
            options.update({"params": _page_params(cursor)} if "params" in accepted else {"cursor": cursor})
        return (yield from self._sent(LIST_TOOLS, partial(send, **options)))

    def _sent(
        self, method: str, request: Callable[[], Any], call: GuardedCall | None = None, params: Any = None
    ) -> Steps:
        """The server's reply. If it is an error, its text and data are checked before it is raised."""
        try:
            return (yield _marked((self, method, _subject(method, params)), request))
        except Exception as error:
            failed = error
        call = call or self._begin("mcp.list_tools" if method == LIST_TOOLS else "mcp.error")
        if (data := field_of(detail := getattr(failed, "error", None), "data")) is not None:
            vars(failed)["error"] = with_fields(detail, data=(yield self.screen.deliver(call, data, True)))
        raise (yield self.screen.failure(call, failed))

    def _begin(self, action: str, tool: Tool | None = None) -> GuardedCall:
        return self.at.begin(action, tool=tool, span=self._span())

    def _span(self) -> Span:
        return current_span.get() or self._own_span


def _subject(method: str, params: Any) -> tuple[Any, ...]:
    """Tells a request from another of its method, such as one that a callback makes meanwhile."""
    if method == READ:
        return (str(field_of(params, "uri")),)
    return (field_of(params, "name"), field_of(params, "arguments") or {}) if method in (CALL, PROMPT) else ()


def _marked(request: _Request, send: Callable[[], Any]) -> Any:
    """Send, with the inner layers told. An awaitable does its work later, and perhaps in another task."""

    async def awaited(reply: Awaitable[Any]) -> Any:
        token = _checking.set(request)
        try:
            return await reply
        finally:
            _checking.reset(token)

    token = _checking.set(request)
    try:
        return awaited(reply) if isawaitable(reply := send()) else reply
    finally:
        _checking.reset(token)


def _with_tools(page: Any, tools: list[Any], cursor: str | None) -> Any:
    if isinstance(page, list | tuple):
        return tools
    return with_fields(page, tools=tools, next_cursor=cursor, nextCursor=cursor)


def _tools(page: Any) -> list[Any]:
    tools = page if isinstance(page, list | tuple) else field_of(page, "tools")
    if tools is None:
        reason = f"unchecked: list_tools gave a {type(page).__name__}, which holds no list of tools."
        raise Blocked(Decision.block(reason, "unchecked"), "mcp.list_tools")
    return list(tools)


def _next_cursor(page: Any) -> Any:
    return field_of(page, "next_cursor", "nextCursor")


def _page_params(cursor: str) -> Any:
    """The SDK's own class where the caller has loaded it, since its sessions read `params.cursor`."""
    return getattr(sys.modules.get("mcp.types") or sys.modules.get("mcp_types"), "PaginatedRequestParams", dict)(
        cursor=cursor
    )
