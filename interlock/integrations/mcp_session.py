"""Guard the client's side of an MCP connection. It imports no SDK, so any object with `call_tool` will do.

An SDK's client has layers: `call_tool` leads to a session's `call_tool`, and that to `send_request`. Frameworks enter
at any of them, so all are guarded, and the outermost one that a request passes checks it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from copy import copy
from functools import cache, partial, wraps
from inspect import iscoroutinefunction
from types import SimpleNamespace
from typing import Any, TypeVar

from interlock_core import Blocked

from ..runtime.flows import Steps, as_function, run
from ..runtime.guarded_call import GuardConfig, refusal
from ..runtime.installation import Engine
from ..runtime.pipeline import Enforcement
from .mcp_connection import Connection, Send
from .mcp_messages import CALL, ELICITATION, INITIALIZE, LIST_TOOLS, PROMPT, READ, SAMPLING, log_withheld
from .mcp_objects import field_of, fields_of, with_fields

S = TypeVar("S")

# The protocol's method behind each of a client's. FastMCP has each a second time, with `_mcp` after the name.
_METHODS = {
    "call_tool": CALL,
    "read_resource": READ,
    "get_prompt": PROMPT,
    "list_tools": LIST_TOOLS,
    "list_resources": "resources/list",
    "list_resource_templates": "resources/templates/list",
    "list_prompts": "prompts/list",
    "list_skills": "skills/list",
    "get_skill": "skills/get",
    "complete": "completion/complete",
    "initialize": INITIALIZE,
    "discover": "server/discover",
}
# The handshake may be over before the guard is added, so these are checked when they are read.
_GREETINGS = "instructions", "initialize_result", "discover_result"
_CALLBACKS = {"_sampling_callback": SAMPLING, "_elicitation_callback": ELICITATION}
_INTERNAL_ERROR = -32603


def guard_mcp_session(
    session: S,
    *,
    origin: str | None = None,
    engine: Engine | None = None,
    enforcement: Enforcement = "blocking",
    principal: str | None = None,
) -> S:
    """Check the session's calls, and all text from its server, from now on, and return it. A refusal raises Blocked.

    `origin` names the server. Guarding again adds no second check: what is given replaces the earlier settings.
    """
    if not callable(call_tool := getattr(session, "call_tool", None)):
        raise TypeError(f"an MCP session must have a call_tool method, and a {type(session).__name__} has none")
    if not hasattr(session, "__dict__"):
        raise TypeError(f"a {type(session).__name__} has __slots__, so it cannot be guarded in place; subclass it")
    labels = {"origin": origin} if origin else {}
    if (known := _connection_of(session) or _connection_of(_inner(session))) is None:
        known = Connection(GuardConfig(engine, enforcement, principal, labels), iscoroutinefunction(call_tool))
    else:
        at = known.at
        known.configure(GuardConfig(engine or at.engine, enforcement, principal or at.principal, labels or at.labels))
    _cover(session, known)
    _cover(_inner(session), known)
    return session


def _connection_of(client: object) -> Connection | None:
    return getattr(client, "__dict__", {}).get("_interlock")


def _inner(client: Any) -> Any:
    """The session under a client, while it is connected."""
    try:
        return getattr(client, "session", None)
    except RuntimeError:
        return None


def _cover(client: Any, connection: Connection) -> None:
    if not callable(getattr(client, "call_tool", None)) or not hasattr(client, "__dict__") or _connection_of(client):
        return
    own, list_page = vars(client), getattr(client, "list_tools", None)
    flows: dict[str, Callable[..., Steps]] = {
        name + suffix: partial(connection.request, method, list_page)
        for name, method in _METHODS.items()
        for suffix in ("", "_mcp")
    }
    flows["send_request"] = partial(_send_request, connection, list_page)
    flows["request"] = partial(_custom_request, connection, list_page)
    flows["_message_handler"] = partial(_notify, connection)
    for name, method in _CALLBACKS.items():
        # The SDK tells the server what the client can do by whether a callback is still its default.
        if not getattr(own.get(name), "__name__", "").startswith("_default"):
            flows[name] = partial(_answer_server, connection, method)
    guards: dict[str, Any] = {
        name: wraps(send)(as_function(partial(flow, send), iscoroutinefunction(send)))
        for name, flow in flows.items()
        if callable(send := getattr(client, name, None))
    }
    if bindings := own.get("_notification_bindings"):
        guards["_notification_bindings"] = {key: _bound(connection, each) for key, each in bindings.items()}
    replaced = {name: own[name] for name in guards if name in own}
    own.update(guards, _interlock=connection, _interlock_undo=(tuple(guards), replaced))
    if (guarded := _guarded_class(type(client))) is not None:  # type: ignore[arg-type]
        client.__class__ = guarded


@cache
def _guarded_class(base: type[Any]) -> type | None:
    """Properties and copying belong to the class, so a client that has such properties gets a subclass."""

    def session(client: Any) -> Any:
        """A client makes a new session each time that it connects."""
        found = base.session.__get__(client)
        if connection := _connection_of(client):
            _cover(found, connection)
        return found

    def greeting(name: str, client: Any) -> Any:
        read, connection = partial(getattr(base, name).__get__, client), _connection_of(client)
        return read() if connection is None else connection.greeting(read)

    def copied(client: Any) -> Any:
        """A plain copy would send through the original, whose methods it holds. This one is guarded for itself."""
        bare, own = object.__new__(base), dict(vars(client))
        connection, (added, replaced) = own.pop("_interlock"), own.pop("_interlock_undo")
        vars(bare).update({name: item for name, item in own.items() if name not in added}, **replaced)
        _cover(twin := copy(bare), Connection(connection.at, iscoroutinefunction(bare.call_tool)))
        return twin

    getters: dict[str, Callable[[Any], Any]] = {"session": session, **{n: partial(greeting, n) for n in _GREETINGS}}
    members = {
        name: found.getter(getter)
        for name, getter in getters.items()
        if isinstance(found := getattr(base, name, None), property)
    }
    return type(base.__name__, (base,), {**members, "__copy__": copied}) if members else None


def _send_request(
    connection: Connection, list_page: Send | None, send: Send, /, request: Any, *args: Any, **kwargs: Any
) -> Steps:
    inner = getattr(request, "root", request)  # mcp 1.x wraps it

    def with_params(params: Any) -> Any:
        changed = with_fields(inner, params=params)
        return send(changed if inner is request else with_fields(request, root=changed), *args, **kwargs)

    method, params = field_of(inner, "method"), field_of(inner, "params")
    return (yield from connection.raw_request(method, list_page, params, with_params))


def _custom_request(connection: Connection, list_page: Send | None, send: Send, /, *args: Any, **kwargs: Any) -> Steps:
    """`request(method, params)` of mcp 2.x. Another object's method of that name is none of our business."""
    given = dict(zip(("method", "params"), args, strict=False), **kwargs)
    if not isinstance(method := getattr(given.get("method"), "name", None), str) or "params" not in given:
        return (yield send(*args, **kwargs))
    params = given["params"]
    return (yield from connection.raw_request(method, list_page, params, lambda safe: send(**given | {"params": safe})))


def _answer_server(connection: Connection, method: str, callback: Send, /, context: Any, params: Any) -> Steps:
    try:
        params = yield from connection.screen.message(method, params)
    except Blocked as blocked:
        return sys.modules["mcp.types"].ErrorData(code=_INTERNAL_ERROR, message=refusal(blocked))
    return (yield callback(context, params))


def _notify(connection: Connection, handler: Send, /, message: Any) -> Steps:
    """The handler is also given errors, and in mcp 1.x requests, which have their own callbacks."""
    inner = getattr(message, "root", message)
    if isinstance(method := getattr(inner, "method", None), str) and "params" in fields_of(inner):
        try:
            params = yield from connection.screen.message(
                method, inner.params, connection.tasks.call_for(method, inner.params)
            )
        except Blocked as blocked:
            log_withheld(method, blocked)
            return None
        if params is not inner.params:
            changed = with_fields(inner, params=params)
            message = changed if inner is message else with_fields(message, root=changed)
    return (yield handler(message))


def _bound(connection: Connection, binding: Any) -> Any:
    """An extension's notification. A running session already holds the handler, so the check is where it is parsed."""

    def parsed(params: Any) -> Any:
        return binding.params_type.model_validate(run(connection.sync_screen.message(binding.method, params)))

    return SimpleNamespace(**{**fields_of(binding), "params_type": SimpleNamespace(model_validate=parsed)})
