"""Guard the client's side of an MCP connection. It imports no SDK, so any object with `call_tool` will do."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from inspect import iscoroutinefunction, signature
from typing import Any, TypeVar

from interlock_core import Blocked, Decision, Span, Tool
from interlock_core.spans import current_span

from ..enforcement import Enforcement
from ..passage import Checkpoint, Passage
from ..process import Engine
from ..tool_checks import enforce_tool_listing, enforce_tool_listing_async
from .mcp_listings import MAX_PAGES, HiddenTools, name_of
from .mcp_objects import field_of, hints_of, with_fields, with_notice, without_labels
from .steps import Steps, as_function

S = TypeVar("S")

_CATALOGUES = ("list_resources", "list_resource_templates", "list_prompts")


def guard_mcp_session(
    session: S,
    *,
    origin: str | None = None,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
) -> S:
    """Check the session's calls, listings, resources and prompts from now on, and return it. A refusal raises Blocked.

    `origin` names the server. Guarding again adds no second check: what is given replaces the earlier settings.
    """
    if not callable(getattr(session, "call_tool", None)):
        raise TypeError(f"an MCP session must have a call_tool method, and a {type(session).__name__} has none")
    if not hasattr(session, "__dict__"):
        raise TypeError(f"a {type(session).__name__} has __slots__, so it cannot be guarded in place; subclass it")
    labels = {"origin": origin} if origin else {}
    if (known := vars(session).get("_interlock")) is None:
        vars(session)["_interlock"] = _Connection(session, Checkpoint(engine, enforcement, principal, labels))
    else:
        at = known.at
        known.configure(Checkpoint(engine or at.engine, enforcement, principal or at.principal, labels or at.labels))
    return session


class _Connection:
    def __init__(self, session: Any, at: Checkpoint) -> None:
        self._own_span = Span(at.principal)
        # What a server calls itself is only a claim. This name keeps its baseline apart, and earns it no trust.
        self._unnamed = f"unnamed-{os.urandom(6).hex()}"
        self._async = iscoroutinefunction(session.call_tool)
        self._list_page: Callable[..., Any] | None = getattr(session, "list_tools", None)
        self.configure(at)
        flows: dict[str, Callable[..., Steps]] = {
            "call_tool": self._call_tool,
            "list_tools": self._list_tools,
            "read_resource": self._read_resource,
            "get_prompt": self._get_prompt,
            **{name: partial(self._list_catalogue, f"mcp.{name}") for name in _CATALOGUES},
        }
        for name, flow in flows.items():
            if callable(send := getattr(session, name, None)):
                setattr(session, name, wraps(send)(as_function(partial(flow, send), iscoroutinefunction(send))))

    def configure(self, at: Checkpoint) -> None:
        self.at, self._own_span.principal = at, at.principal
        self._hints: dict[str, Tool | None] = {}
        self._hidden = HiddenTools()

    def _call_tool(
        self, send: Callable[..., Any], /, name: str, arguments: Any = None, *args: Any, **kwargs: Any
    ) -> Steps:
        if self._list_page and name not in self._hints:
            yield from self._review(self._list_page, (yield from self._page(self._list_page, None)))
        if name in self._hidden:
            reason = "mcp_listing: this tool was hidden when its server's listing was checked. Do not use it."
            self._passage(name, None).refuse(reason, "mcp_listing")
        passage = self._passage(name, self._hints.get(name))
        arguments = yield self._admit(passage, without_labels(arguments))
        result = yield from self._answer(passage, partial(send, name, arguments, *args, **kwargs))
        return with_notice(result, passage.notice)

    def _read_resource(self, send: Callable[..., Any], /, uri: Any, *args: Any, **kwargs: Any) -> Steps:
        passage = self._passage("mcp.read_resource")
        admitted = (yield self._admit(passage, {"uri": str(uri)}))["uri"]
        uri = uri if admitted == str(uri) else admitted
        return (yield from self._answer(passage, partial(send, uri, *args, **kwargs)))

    def _get_prompt(
        self, send: Callable[..., Any], /, name: str, arguments: Any = None, *args: Any, **kwargs: Any
    ) -> Steps:
        passage = self._passage("mcp.get_prompt")
        asked = yield self._admit(passage, {"name": name, "arguments": without_labels(arguments) or {}})
        return (yield from self._answer(passage, partial(send, asked["name"], asked["arguments"], *args, **kwargs)))

    def _list_catalogue(self, action: str, send: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Steps:
        return (yield from self._answer(self._passage(action), partial(send, *args, **kwargs)))

    def _list_tools(self, send: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Steps:
        """All pages as one, since a listing is judged whole."""
        page = yield from self._sent(self._passage("mcp.list_tools"), partial(send, *args, **kwargs))
        if kwargs.get("cursor") or field_of(kwargs.get("params"), "cursor") or (args and args[0]):
            whole = yield from self._review(send, (yield from self._page(send, None)))
            names = set(map(name_of, _tools(page)))
            shown, cursor = [tool for tool in whole if name_of(tool) in names], _next_cursor(page)
        else:
            shown, cursor = (yield from self._review(send, page)), None
        if isinstance(page, list | tuple):
            return shown
        return with_fields(page, tools=shown, next_cursor=cursor, nextCursor=cursor)

    def _review(self, send: Callable[..., Any], page: Any) -> Steps:
        """From the first page, the tools of every page that may be shown."""
        tools, pages = _tools(page), 1
        while cursor := _next_cursor(page):
            if (pages := pages + 1) > MAX_PAGES:
                reason = f"unchecked: the server's listing runs to more than {MAX_PAGES} pages."
                self._passage("mcp.list_tools", None).refuse(reason, "unchecked")
            page = yield from self._page(send, cursor)
            tools += _tools(page)
        at, check = self.at, enforce_tool_listing_async if self._async else enforce_tool_listing
        settings: dict[str, Any] = {"engine": at.engine, "enforcement": at.enforcement, "principal": at.principal}
        passed = yield check(at.labels.get("origin", self._unnamed), tools, span=self._span(), **settings)
        shown = self._hidden.review(tools, passed)
        self._hints = {name_of(tool): hints_of(tool) for tool in tools}
        return shown

    def _page(self, send: Callable[..., Any], cursor: str | None) -> Steps:
        accepted = signature(send).parameters
        options: dict[str, Any] = {"cache_mode": "refresh"} if "cache_mode" in accepted else {}
        if cursor:
            options.update({"params": _page_params(cursor)} if "params" in accepted else {"cursor": cursor})
        return (yield from self._sent(self._passage("mcp.list_tools"), partial(send, **options)))

    def _answer(self, passage: Passage, request: Callable[[], Any]) -> Steps:
        result = yield from self._sent(passage, request)
        return (yield self._deliver(passage, result, field_of(result, "is_error", "isError") is True))

    def _sent(self, passage: Passage, request: Callable[[], Any]) -> Steps:
        """The server's reply. If it is an error, its text and data are checked before it is raised."""
        try:
            return (yield request())
        except Exception as error:
            failed = error
        if (data := field_of(detail := getattr(failed, "error", None), "data")) is not None:
            vars(failed)["error"] = with_fields(detail, data=(yield self._deliver(passage, data, True)))
        raise (yield (passage.failure_async if self._async else passage.failure)(failed))

    def _admit(self, passage: Passage, arguments: Any) -> Any:
        return (passage.admit_async if self._async else passage.admit)(arguments)

    def _deliver(self, passage: Passage, result: Any, error: bool) -> Any:
        return (passage.deliver_async if self._async else passage.deliver)(result, error=error)

    def _passage(self, action: str, tool: Tool | None = None) -> Passage:
        return self.at.passage(action, tool=tool, span=self._span())

    def _span(self) -> Span:
        return current_span.get() or self._own_span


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
