"""JSON-RPC messages as bytes. Only what every parser reads the same way is accepted."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from ...recordings.json_stream import RepeatedKeyError, unambiguous

Message = dict[str, Any]
Id = int | str

MAX_BYTES = 64 * 2**20
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
CONNECTION_CLOSED = -32000
_ENVELOPE = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
# The keys that decide what is checked. Some parsers ignore case, and would read "Name" where the guard read "name".
_DECIDING = _ENVELOPE | {"name", "arguments", "uri", "tools", "instructions", "inputRequests"}
_FOLDED = frozenset(map(str.casefold, _DECIDING))


class UnreadableError(ValueError):
    """The message must not be forwarded. The text never repeats any of it."""


def _no_constant(name: str) -> None:
    raise UnreadableError(f"{name} is not JSON")


_decode = json.JSONDecoder(object_pairs_hook=partial(unambiguous, strict=True), parse_constant=_no_constant).decode


def parse(raw: bytes) -> Message:
    try:
        message = _decode(raw.decode())
    except UnreadableError:
        raise
    except RepeatedKeyError:
        raise UnreadableError("it has a key twice") from None
    except (ValueError, RecursionError):
        raise UnreadableError("it is not JSON in UTF-8, or is nested too deeply") from None
    if type(message) is not dict:
        raise UnreadableError("batches are not supported" if type(message) is list else "it is not an object")
    if ("method" in message) + ("result" in message) + ("error" in message) != 1:
        raise UnreadableError("it must have exactly one of method, result and error")
    if type(message.get("method", "")) is not str:
        raise UnreadableError("its method is not a string")
    if not is_id(message.get("id", 0)) and "error" not in message:
        raise UnreadableError("its id is neither an integer nor a string")
    if (body := message.get("params")) is None:
        body = message.get("result", message.get("error", {}))
    if type(body) is not dict:
        raise UnreadableError("its params, result or error is not an object")
    for key in (*message, *body):
        if key not in _DECIDING and key.casefold() in _FOLDED:
            raise UnreadableError("one of its keys differs from the protocol's only in case")
    return message


def is_id(value: object) -> bool:
    return type(value) is int or type(value) is str


def glimpse(raw: bytes) -> tuple[Id | None, bool]:
    """The id of an unreadable message, if it shows one, and whether it is a request, so that nobody waits for ever."""
    try:
        message = json.loads(raw.decode(errors="replace"), strict=False)
        return message["id"] if is_id(message["id"]) else None, "method" in message
    except (ValueError, RecursionError, LookupError, TypeError):
        return None, False


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def error(id: Id | None, code: int, text: str) -> Message:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}}


def reply(id: Id, result: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def as_line(raw: bytes) -> bytes:
    """In JSON a line break can only be white space, but a reader of lines would see a second message after it."""
    return raw.replace(b"\r", b" ").replace(b"\n", b" ") + b"\n"


def lines(stream: IO[bytes]) -> Iterator[bytes]:
    while line := stream.readline(MAX_BYTES + 1):
        check_size(len(line))
        if line := line.strip():
            yield line


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(f"a message is larger than {MAX_BYTES >> 20} MB")
