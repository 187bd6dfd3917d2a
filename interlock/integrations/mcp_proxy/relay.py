"""Which message goes where: requests are matched to their replies, and each gets the check that it needs."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from threading import Lock

from interlock_core import Blocked

from ...runtime.flows import run
from ...runtime.guarded_call import GuardedCall, refusal
from ..mcp_messages import CALL, LIST_TOOLS, PROMPT, READ, TEXTS, Tasks
from . import wire
from .checks import Checks, log, text_result, with_notice
from .lanes import Lane
from .listing import Listing
from .wire import Id, Message, UnreadableError

CANCELLED = "notifications/cancelled"
_ADMITTED = frozenset({CALL, READ, PROMPT})
_WITHOUT_TEXT = frozenset(method for method, text in TEXTS.items() if text is None)
_REPLY_THREADS = 16


@dataclass(slots=True)
class _Pending:
    """A request that the server has yet to answer. `id` is the client's, or None if the proxy asked for itself."""

    id: Id | None
    method: str
    call: GuardedCall | None = None
    listing: Listing | None = None


class Relay:
    """One thread may call `from_client` while another calls `from_server`. No lock is held while sending."""

    def __init__(
        self, checks: Checks, to_client: Callable[[bytes], None], to_server: Callable[[Message, bytes], None]
    ) -> None:
        self.checks, self._to_client, self._to_server = checks, to_client, to_server
        self._pending: dict[Id, _Pending] = {}
        self._tasks = Tasks()
        self._own_ids = map(f"interlock-{os.urandom(6).hex()}-{{}}".format, count())
        # A client may remember tools from an earlier run, so calls are held until the current listing is checked.
        self._listed = False
        self._held: dict[Id, tuple[Message, bytes]] = {}
        self._holding = Lock()
        self._closed: str | None = None
        # Replies may overtake each other, while what either side sends of its own accord stays in order.
        self._lanes = [Lane(threads if checks.is_slow else 0) for threads in (1, 1, _REPLY_THREADS)]
        self._requests, self._news, self._replies = self._lanes

    @property
    def busy(self) -> bool:
        return bool(self._pending or self._held) or any(lane.busy for lane in self._lanes)

    def awaits(self, id: Id) -> bool:
        return id in self._pending

    def fail(self, id: Id, reason: str) -> None:
        """The server will not answer this request."""
        if pending := self._pending.pop(id, None):
            self._refuse(pending, wire.error(None, wire.CONNECTION_CLOSED, f"Interlock: {reason}"))

    def close(self, reason: str) -> None:
        self._closed = reason
        for id in list(self._pending):
            self.fail(id, reason)
        for id in self._take_held():
            self._answer(wire.error(id, wire.CONNECTION_CLOSED, f"Interlock: {reason}"))
        for lane in self._lanes:
            lane.drain()

    def from_client(self, raw: bytes) -> None:
        try:
            message = wire.parse(raw)
        except UnreadableError as error:
            id, is_request = wire.glimpse(raw)
            if id is None or is_request:
                self._answer(wire.error(id, wire.PARSE_ERROR, _explain(error)))
            else:
                self._send(wire.error(id, wire.PARSE_ERROR, _explain(error)))
            return
        if message.get("method") in (*_ADMITTED, CANCELLED):  # a cancellation must not overtake its request
            self._requests.run(self._pass_on, message, raw)
        else:
            self._pass_on(message, raw)

    def _pass_on(self, message: Message, raw: bytes) -> None:
        method, id = message.get("method"), message.get("id")
        if method is None or id is None:
            if method in _ADMITTED:
                log.warning("dropped a %s that has no id", method)
            elif method != CANCELLED or self._cancel((message.get("params") or {}).get("requestId")):
                self._to_server(message, raw)
        elif id in self._pending or id in self._held:
            self._answer(wire.error(id, wire.INVALID_REQUEST, "Interlock: this id is already in use."))
        elif method != CALL or self._listed or not self._hold(message, raw):
            self._request(message, raw)

    def _request(self, message: Message, raw: bytes) -> None:
        method, params = message["method"], message.get("params") or {}
        pending = _Pending(message["id"], method)
        try:
            if method in _ADMITTED:
                pending.call, admitted = self.checks.request(method, params)
                if admitted is not params:
                    raw = wire.encode(message := {**message, "params": admitted})
            elif method == LIST_TOOLS:
                if params.get("cursor"):
                    raise UnreadableError("the proxy lists all tools on one page, and gave out no cursor")
                pending.listing = Listing(params)
            else:
                pending.call = self._tasks.call_for(method, params)
        except Exception as error:
            self._stop(pending, error)
        else:
            self._ask(pending, message, raw)

    def _ask(self, pending: _Pending, message: Message, raw: bytes) -> None:
        self._pending[message["id"]] = pending
        if self._closed is None:
            self._to_server(message, raw)
        else:
            self.fail(message["id"], self._closed)

    def _ask_for_tools(self, pending: _Pending, params: Message) -> None:
        message = {"jsonrpc": "2.0", "id": next(self._own_ids), "method": LIST_TOOLS, "params": params}
        self._ask(pending, message, wire.encode(message))

    def _hold(self, call: Message, raw: bytes) -> bool:
        with self._holding:
            if self._listed:
                return False
            first = not self._held
            self._held[call["id"]] = call, raw
        if first:
            meta = (call.get("params") or {}).get("_meta")
            keys = [key for key in meta if key.startswith("io.modelcontextprotocol/")] if type(meta) is dict else []
            params = {"_meta": {key: meta[key] for key in keys}} if keys and meta else {}
            self._ask_for_tools(_Pending(None, LIST_TOOLS, listing=Listing(params)), params)
        return True

    def _take_held(self, *, listed: bool = False) -> dict[Id, tuple[Message, bytes]]:
        with self._holding:
            held, self._held, self._listed = self._held, {}, listed
        return held

    def _release_held(self) -> None:
        for call, raw in self._take_held(listed=True).values():
            self._request(call, raw)

    def _cancel(self, id: Id | None) -> bool:
        """Whether the server has to be told."""
        if id is None or not wire.is_id(id):
            return True
        self._pending.pop(id, None)
        with self._holding:
            return self._held.pop(id, None) is None

    def from_server(self, raw: bytes) -> None:
        try:
            message = wire.parse(raw)
        except UnreadableError as error:
            id, is_request = wire.glimpse(raw)
            if id is not None and is_request:
                self._send(wire.error(id, wire.PARSE_ERROR, _explain(error)))
            elif id is not None and (pending := self._pending.pop(id, None)):
                self._stop(pending, error)
            else:
                log.warning("dropped a message from the server: %s", error)
            return
        if "method" in message:
            self._in_lane(self._news, message["method"], self._unasked, message, raw)
        elif wire.is_id(message.get("id")) and (pending := self._pending.pop(message["id"], None)):
            self._in_lane(self._replies, pending.method, self._answered, pending, message, raw)
        else:  # a client that takes "7" for 7 would read it, unchecked
            log.warning("dropped a reply that no request is waiting for")

    def _in_lane(self, lane: Lane, method: str, work: Callable[..., None], *args: object) -> None:
        """A message with no text to check, such as a ping, waits for no other."""
        if method in _WITHOUT_TEXT:
            work(*args)
        else:
            lane.run(work, *args)

    def _answered(self, pending: _Pending, message: Message, raw: bytes) -> None:
        try:
            checked = self._reply(pending, message)
            if checked is not None:
                self._to_client(raw if checked is message else wire.encode(checked))
        except Exception as error:
            self._stop(pending, error)

    def _unasked(self, message: Message, raw: bytes) -> None:
        method, params = message["method"], message.get("params") or {}
        if method == "notifications/tools/list_changed":
            self._listed = False
        try:
            checked = run(self.checks.screen.message(method, params, self._tasks.call_for(method, params)))
        except Exception as error:
            reason = _explain(error)
            if "id" in message:
                self._send(wire.error(message["id"], wire.INTERNAL_ERROR, reason))
        else:
            self._to_client(raw if checked is params else wire.encode({**message, "params": checked}))

    def _reply(self, pending: _Pending, message: Message) -> Message | None:
        method, call = pending.method, pending.call
        if (error := message.get("error")) is not None:
            return self._error(pending, message, error)
        if pending.listing is not None:
            return self._page(pending, pending.listing, message)
        checked = _object(run(self.checks.screen.message(method, result := message["result"], call)), result)
        if call is not None:
            if notice := call.notice:
                checked = with_notice(checked, notice)
            if method == CALL:
                self._tasks.note(result, call)
        return message if checked is result else {**message, "result": checked}

    def _error(self, pending: _Pending, message: Message, error: Message) -> Message | None:
        if pending.id is None and error.get("code") == wire.NO_SUCH_METHOD:  # no listing, so nothing to hide
            self._release_held()
            return None
        call = pending.call or self.checks.begin("mcp.error")
        checked = _object(run(self.checks.screen.whole(call, error, error=True)), error)
        if notice := call.notice:
            checked = {"code": error.get("code"), **checked, "message": f"{checked.get('message', '')} {notice}"}
        if checked is error and message["id"] == pending.id:
            return message
        self._refuse(pending, {**message, "error": checked})
        return None

    def _page(self, pending: _Pending, listing: Listing, message: Message) -> Message | None:
        if (params := listing.add(message["result"])) is not None:
            self._ask_for_tools(pending, params)
            return None
        shown = self.checks.tools(listing.tools)
        self._release_held()
        if pending.id is None:
            return None
        if message["id"] == pending.id and shown == listing.tools:
            return message
        return wire.reply(pending.id, {**message["result"], "tools": shown})

    def _stop(self, pending: _Pending, error: Exception) -> None:
        """A refused tool call is answered with a tool's error, which clients show to the model."""
        if isinstance(error, Blocked) and pending.id is not None and pending.method in (CALL, "tasks/result"):
            self._answer(wire.reply(pending.id, text_result(_explain(error), True)))
        else:
            self._refuse(pending, wire.error(None, wire.INTERNAL_ERROR, _explain(error)))

    def _refuse(self, pending: _Pending, response: Message) -> None:
        """If the proxy's own listing failed, so do the calls that were waiting for it."""
        for id in self._take_held() if pending.id is None else [pending.id]:
            self._answer({**response, "id": id})

    def _answer(self, message: Message) -> None:
        self._to_client(wire.encode(message))

    def _send(self, message: Message) -> None:
        self._to_server(message, wire.encode(message))


def _object(checked: object, original: Message) -> Message:
    """A rule may put something else in place of a whole result, and the protocol needs an object."""
    return checked if isinstance(checked, dict) else text_result(str(checked), original.get("isError") is True)


def _explain(error: Exception) -> str:
    """The text for the other side, which is logged too."""
    if isinstance(error, Blocked):
        text = refusal(error)
    elif isinstance(error, UnreadableError):
        text = f"Interlock did not forward a message: {error}."
    else:
        text = f"Refused by Interlock: the guard failed ({type(error).__name__})."
    log.warning("interlock: %s%r", f"{error.action!r}: " if isinstance(error, Blocked) else "", text)
    return text
