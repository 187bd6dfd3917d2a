"""MCP's params and results as the guard's events. Each check gives back the very same object if nothing changed."""

from __future__ import annotations

import logging
from typing import Any

from interlock_core import Event, Span, Tool
from interlock_core.events.event import PHASES

from ...runtime.enforce import enforce_tool_listing
from ...runtime.guarded_call import GuardConfig, GuardedCall
from ...runtime.installation import Engine
from ...runtime.pipeline import enforce
from ..mcp_listings import HiddenTools
from ..mcp_messages import CALL, READ, Screen
from ..mcp_objects import hints_of, without_labels
from .wire import Message, UnreadableError

log = logging.getLogger("interlock")


class Checks:
    """One connection: one server, one span. Every method raises Blocked where the policy says so."""

    def __init__(self, engine: Engine, server: str) -> None:
        self._engine, self._server, self._span = engine, server, Span()
        self._config = GuardConfig(engine, labels={"origin": server})
        self._hints: dict[str, Tool | None] = {}
        self._hidden = HiddenTools()
        self.schemas: dict[str, Any] = {}
        self.screen = Screen(self.begin, asynchronous=False)

    @property
    def is_slow(self) -> bool:
        """Whether a check may wait for a slow rule."""
        is_slow = getattr(self._engine, "is_slow", None)
        return is_slow is not None and any(is_slow(Event("", phase=phase)) for phase in PHASES)

    def begin(self, action: str) -> GuardedCall:
        return self._config.begin(action, tool=self._hints.get(action), span=self._span)

    def connect(self, uri: str) -> None:
        event = Event("mcp.connect", {"uri": uri}, "connect", span=self._span, labels={"origin": self._server})
        enforce(event, self._engine, "blocking")

    def tools(self, listed: list[Message]) -> list[Message]:
        """Those of a whole listing to show."""
        passed = enforce_tool_listing(self._server, listed, engine=self._engine, span=self._span)
        shown = self._hidden.review(listed, passed)
        self.schemas = {tool["name"]: tool.get("inputSchema") for tool in shown}
        self._hints = {tool["name"]: hints_of(tool) for tool in shown}
        return shown

    def request(self, method: str, params: Message) -> tuple[GuardedCall, Message]:
        """The params to send for a tool call, a resource read or a prompt request."""
        key = "uri" if method == READ else "name"
        name, given = params.get(key), params.get("arguments")
        if type(name) is not str or not isinstance(given, dict | None):
            raise UnreadableError(f"its {key} must be a string, and its arguments an object")
        arguments = without_labels(given := given or {})
        if method == CALL:
            if name in self._hidden:
                reason = "this tool is hidden, because its description is unsafe or has changed. Tell the user."
                self.begin(name).refuse(reason, "mcp_proxy")
            call = self.begin(name)
            arguments = call.admit(arguments)
        elif method == READ:
            call = self.begin("mcp.read_resource")
            name = call.admit({"uri": name})["uri"]
        else:
            call = self.begin("mcp.get_prompt")
            admitted = call.admit({"name": name, "arguments": arguments})
            name, arguments = admitted["name"], admitted["arguments"]
        if name != params[key]:
            params = {**params, key: name}
        return call, params if arguments == given else {**params, "arguments": arguments}


def text_result(text: str, error: bool) -> Message:
    """Newer clients require `resultType`, and older ones ignore it."""
    return {"content": [{"type": "text", "text": text}], "isError": error, "resultType": "complete"}


def with_notice(result: Message, notice: str) -> Message:
    """Adds the notice to a tool's result, a resource, a prompt or a finished task."""
    if isinstance(result.get("result"), dict):
        return {**result, "result": with_notice(result["result"], notice)}
    text = {"type": "text", "text": notice}
    forms = {
        "content": text,
        "contents": {"uri": "interlock://notice", "mimeType": "text/plain", "text": notice},
        "messages": {"role": "user", "content": text},
    }
    return result | {key: [*result[key], form] for key, form in forms.items() if isinstance(result.get(key), list)}
