"""An engine that asks the sidecar."""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any, Self

from interlock_core import Decision, Event, Span, UncheckableError
from interlock_core.arguments.forms import view_of
from interlock_core.arguments.walk import SCALARS, check_size
from interlock_core.events.decision import ALLOW, Replacement

from ..hooks.launcher import socket_path
from .socket_file import is_own_user
from .wire import MAX_BYTES, VERSION, Message, decision_in, line_of, spec_of


class RemoteEngine:
    """A thread-safe client of the sidecar. Any failure blocks, even in monitor mode, and the next call reconnects."""

    def __init__(self, path: str | os.PathLike[str] | None = None, *, timeout: float | None = 5.0) -> None:
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, or None, not {timeout!r}")
        self.path = os.path.abspath(os.path.expanduser(socket_path() if path is None else path))
        self._timeout, self._ids = timeout, count()
        self._idle: list[tuple[int, socket.socket]] = []  # each with its process, since one must not cross a fork

    def evaluate(self, event: Event) -> Decision:
        return self.relay(event, "blocking")

    def relay(self, event: Event, enforcement: str) -> Decision:
        """The sidecar's last word, with its mode, approver and monitoring already applied."""
        try:
            check_size(event.subject, MAX_BYTES, sys.getrecursionlimit())
            sent = _as_data(event.subject)
            wait = 86400 if self._timeout is None else min(0.9 * self._timeout, 86400)
            request = {"v": VERSION, "id": next(self._ids), "enforcement": enforcement, "wait": wait}
            if len(line := line_of(request | {"event": _event_spec(event, sent)})) > MAX_BYTES:
                raise UncheckableError(f"it is larger than the sidecar's limit of {MAX_BYTES} bytes")
            if "error" in (reply := self._exchange(line)):
                return Decision.failure("sidecar", f"it refused the request: {reply['error']['message']}")
            if reply["id"] != request["id"]:
                raise ValueError("the reply is to another request")
            return ALLOW if len(reply) == 3 and reply["verdict"] == 0 else _restored(decision_in(reply), event, sent)
        except (UncheckableError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            return Decision.block(f"unchecked: this {event.phase} was refused because {cause}.", "unchecked")
        except TimeoutError:
            return Decision.failure("sidecar", f"it did not answer at {self.path} within {self._timeout:g} seconds")
        except OSError as error:
            return Decision.failure("sidecar", f"it is unreachable at {self.path}: {error.strerror or error}")
        except (ValueError, LookupError, TypeError):
            return Decision.failure("sidecar", "its reply cannot be read")

    def may_rewrite(self, text: str) -> bool:
        """Only the sidecar knows what may begin a secret, so a stream is held until each line ends."""
        return bool(text) and not text.endswith("\n")

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    __del__ = close

    def _exchange(self, line: bytes) -> Message:
        deadline = None if self._timeout is None else time.monotonic() + self._timeout
        peer = self._send(line)
        chunks: list[bytes] = []
        try:
            while not (chunks and chunks[-1].endswith(b"\n")):
                if chunks and deadline is not None and time.monotonic() > deadline:
                    raise TimeoutError
                chunks.append(peer.recv(1 << 16))
                if not chunks[-1]:
                    raise ConnectionResetError("it closed the connection")
            reply: Message = json.loads(b"".join(chunks))
        except BaseException:
            peer.close()
            raise
        self._idle.append((os.getpid(), peer))
        return reply

    def _send(self, line: bytes) -> socket.socket:
        """If writing to a pooled connection fails, the request was not received, so it is safe to try another."""
        with suppress(IndexError):
            while True:
                owner, peer = self._idle.pop()
                with suppress(ConnectionError):
                    if owner == os.getpid():
                        return _sent(peer, line)
                peer.close()
        peer = socket.socket(socket.AF_UNIX)
        peer.settimeout(self._timeout)
        return _sent(peer, line, connect=self.path)


def _sent(peer: socket.socket, line: bytes, connect: str | None = None) -> socket.socket:
    try:
        if connect:
            peer.connect(connect)
            if not is_own_user(peer):
                raise PermissionError("another user serves it")
        peer.sendall(line)
    except BaseException:
        peer.close()
        raise
    return peer


def _event_spec(event: Event, subject: Any) -> Message:
    spec: Message = {"action": event.action, "phase": event.phase, "principal": _name(event.principal)}
    if event.phase == "result":
        spec |= {"result": subject, "args": _as_data(event.args)}
    else:
        spec["args"] = subject
    if event.labels:
        spec["labels"] = _as_data(event.labels)
    if event.tool:
        spec["tool"] = spec_of(event.tool)
    return spec | {"span": _span_spec(event.conversation)}


def _span_spec(span: Span) -> Message:
    return {
        "id": span.label,
        "principal": _name(span.principal),
        "parent_principal": _name(span.parent_principal),
        "request": span.requests,
        "parent": span.parent and _span_spec(span.parent),
        "has_read": span.has_read,
        **({"implicit": True} if span.implicit else {}),
    }


def _name(principal: object) -> str | None:
    return str(principal) if principal else None


def _as_data(node: Any) -> Any:
    """JSON data with the same text under the same keys."""
    if type(node) is str or type(node) in SCALARS:
        return node
    if type(node) is dict:
        data = {key if type(key) is str else str(key): _as_data(item) for key, item in node.items()}
        if len(data) < len(node):
            raise UncheckableError("two of its keys read the same")
        return data
    if type(node) in (list, tuple):
        return [_as_data(item) for item in node]
    views = [_as_data(view.content) for view in view_of(node)]
    return views[0] if len(views) == 1 else views or None


def _restored(decision: Decision, event: Event, sent: Any) -> Decision:
    if decision.modified_result is not None:
        return replace(decision, modified_result=_grafted(event.result, sent, decision.modified_result))
    if decision.modified_args is not None:
        args = event.args if isinstance(event.args, Mapping) else sent
        return replace(decision, modified_args=Replacement(_grafted(dict(args), sent, dict(decision.modified_args))))
    return decision


def _grafted(node: Any, sent: Any, returned: Any) -> Any:
    """The node in its own types, with the changes that were made to its data."""
    if returned == sent:
        return node
    if type(returned) is not type(sent) or not isinstance(sent, dict | list | str) or type(node) is str:
        return returned
    if type(node) is dict:
        keys = dict(zip(sent, node, strict=True))
        return {
            keys.get(name, name): _grafted(node[keys[name]], sent[name], item) if name in keys else item
            for name, item in returned.items()
        }
    if type(node) in (list, tuple):
        return type(node)(map(_grafted, node, sent, returned) if len(returned) == len(sent) else returned)
    views = view_of(node)
    if len(views) != 1 or views[0].restore is None:
        raise UncheckableError(f"it holds text to be masked in a {type(node).__name__}, which cannot be rewritten")
    return views[0].restore(_grafted(views[0].content, sent, returned))
