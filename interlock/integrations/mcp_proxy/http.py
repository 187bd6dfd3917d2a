"""A server on streamable HTTP. It runs on an event loop, because cancelling a request means closing its stream."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any

import httpx

from . import wire
from .checks import log
from .connection import GRACE_SECONDS, End, background
from .events import EventStream
from .headers import mirrored, version_of
from .relay import CANCELLED, Relay
from .wire import Id, Message

_CONNECT_SECONDS = 30
_UNREACHABLE = (httpx.ConnectError, httpx.ConnectTimeout)


class _RefusedError(Exception):
    """The server's answer was not a message."""


class HttpServer:
    def __init__(self, url: httpx.URL, headers: Sequence[tuple[str, str]]) -> None:
        self._url, self._answered = url, False
        # Redirects are not followed: the policy passed this address, and the headers may hold credentials.
        self._client = httpx.AsyncClient(
            headers=list(headers),
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),
        )
        self._loop = asyncio.new_event_loop()
        self._session: dict[str, str] = {}  # the older protocol's headers, from its handshake
        self._version: str | None = None  # the newer protocol's revision, if the last request named one
        self._tasks: set[asyncio.Task[None]] = set()
        self._requests: dict[Id, asyncio.Task[None]] = {}
        self._initialized: asyncio.Task[None] | None = None

    def start(self, relay: Relay, end: End) -> None:
        self._relay, self._end = relay, end
        background(self._loop.run_forever)

    def send(self, message: Message, raw: bytes) -> None:
        self._loop.call_soon_threadsafe(self._dispatch, message, raw)

    def stop(self) -> None:
        with suppress(TimeoutError, httpx.HTTPError):
            asyncio.run_coroutine_threadsafe(self._leave(), self._loop).result(GRACE_SECONDS)

    async def _leave(self) -> None:
        for task in self._tasks:
            task.cancel()
        if "Mcp-Session-Id" in self._session:
            await self._client.delete(self._url, headers=self._session)
        await self._client.aclose()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := self._loop.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    def _dispatch(self, message: Message, raw: bytes) -> None:
        method = message.get("method")
        id = message.get("id") if method else None
        if id is not None:
            self._version = version_of(message)
        if method == CANCELLED and self._version:
            cancelled: Any = (message.get("params") or {}).get("requestId")
            if wire.is_id(cancelled) and cancelled in self._requests:
                self._requests[cancelled].cancel()
            return
        task = self._spawn(self._post(message, raw, id, self._version, self._initialized))
        if id is not None:
            self._requests[id] = task
            task.add_done_callback(lambda _: self._requests.get(id) is task and self._requests.pop(id))
        elif method == "notifications/initialized":
            self._initialized = task
            task.add_done_callback(lambda _: task.cancelled() or self._spawn(self._listen()))

    async def _post(
        self, message: Message, raw: bytes, id: Id | None, version: str | None, after: asyncio.Task[None] | None
    ) -> None:
        if after is not None and not after.done():  # no request may overtake the end of the handshake
            await asyncio.wait([after])
        events, reason, gone = EventStream(), "the server ended its reply without an answer", False
        try:
            headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
            if version:
                headers |= {"MCP-Protocol-Version": version, **mirrored(message, self._relay.checks.schemas)}
            elif message.get("method") == "initialize":
                self._session = {}
            await self._exchange("POST", headers | self._session, raw, events, message)
            while id is not None and self._relay.awaits(id) and events.last_id and not version:
                await asyncio.sleep(events.retry_seconds)
                await self._resume(events, message)
            if id is None:
                return
        except Exception as error:
            reason = self._cause(error)
            log.warning("interlock: %s", reason)
            # Before the first answer the client may try again, and would show only that the proxy had gone.
            gone = self._answered and isinstance(error, _UNREACHABLE)
        if id is not None and self._requests.get(id) is asyncio.current_task():
            self._relay.fail(id, reason)
        if gone:
            self._end("the server has gone", 1)

    def _cause(self, error: Exception) -> str:
        """Most of httpx's own texts may hold the URL, and so a secret."""
        host = self._url.netloc.decode()
        if isinstance(error, _RefusedError | wire.UnreadableError):
            return str(error)
        if isinstance(error, _UNREACHABLE):
            return f"cannot connect to {host}: {str(error) or 'it timed out'}"
        return f"the connection to {host} broke ({type(error).__name__})"

    async def _listen(self) -> None:
        """The older protocol's stream for what the server says unasked. A server need not offer one."""
        events = EventStream()
        while True:
            try:
                await self._resume(events, {})
            except (_RefusedError, wire.UnreadableError):
                return
            except httpx.ConnectError:
                self._end("the server has gone", 1)
                return
            except httpx.HTTPError:
                pass
            await asyncio.sleep(events.retry_seconds)

    async def _resume(self, events: EventStream, request: Message) -> None:
        position = {"Last-Event-ID": events.last_id.decode(errors="replace")} if events.last_id else {}
        await self._exchange("GET", {"Accept": "text/event-stream", **self._session, **position}, None, events, request)

    async def _exchange(
        self, verb: str, headers: dict[str, str], content: bytes | None, events: EventStream, request: Message
    ) -> None:
        id = request.get("id") if "method" in request else None
        async with self._client.stream(verb, self._url, headers=headers, content=content) as response:
            self._answered = True
            if response.status_code == 404 and verb == "POST" and "Mcp-Session-Id" in headers:
                self._end("the server has ended the session", 1)
            if request.get("method") == "initialize" and (session := response.headers.get("Mcp-Session-Id")):
                self._session["Mcp-Session-Id"] = session
            if response.is_success and response.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
                try:
                    async for data in events.read(response.aiter_bytes()):
                        self._receive(data, request)
                        if verb == "GET" and id is not None and not self._relay.awaits(id):
                            return
                except httpx.TransportError:
                    if not events.last_id:
                        raise
                return
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                wire.check_size(len(body))
        if response.is_success and verb == "POST":
            if id is not None and body:
                self._receive(bytes(body), request)
        elif id is not None and (error := _error_in(bytes(body))):  # a server that refuses early may not know the id
            self._relay.from_server(wire.encode({"jsonrpc": "2.0", "id": id, "error": error}))
        else:
            hint = "; give credentials with --header" if response.status_code in (401, 403) else ""
            raise _RefusedError(f"the server answered with HTTP status {response.status_code}{hint}")

    def _receive(self, raw: bytes, request: Message) -> None:
        if request.get("method") == "initialize":
            with suppress(wire.UnreadableError, KeyError):
                self._session["MCP-Protocol-Version"] = str(wire.parse(raw)["result"]["protocolVersion"])
        self._relay.from_server(raw)


def _error_in(body: bytes) -> Message | None:
    try:
        error: Message = wire.parse(body).get("error", {})
    except wire.UnreadableError:
        return None
    return error if type(error.get("code")) is int else None
