"""Asks that wait for an operator in another process."""

from __future__ import annotations

import json
import secrets
import time
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from interlock_core import Decision, Event, fingerprint, without_credentials
from interlock_core.arguments.fingerprints import plain
from interlock_core.state.spans import current_span

from .access import Caller, NotPermitted

if TYPE_CHECKING:
    from interlock_core.state.store import Store

FORMAT = 1
PENDING_SECONDS = 3600
ANSWERED_SECONDS = 600
MAX_SHOWN = 100_000  # characters of arguments

_PREFIX = "approval:"

Status = Literal["pending", "approved", "trusted", "denied"]


@dataclass(frozen=True)
class Ask:
    id: str
    principal: str | None
    phase: str
    action: str
    shown: str  # the arguments or result, as JSON with no credentials
    reason: str
    asked: float
    status: Status = "pending"
    format: int = FORMAT


class Queue:
    """An ask is filed under the principal, the exact arguments and the reason, so its answer serves no other call."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def ticket(self, event: Event, decision: Decision) -> tuple[str, Ask]:
        """The call's place in the queue, and what to file there."""
        objections = sorted({finding.detector for finding in decision.findings} or {decision.policy_id or ""})
        key = fingerprint([event.principal, event.phase, event.action, event.args, event.result, objections])
        shown = shown_for_approval(event)
        if len(shown) > MAX_SHOWN:  # nobody should approve what they cannot see
            raise OverflowError(f"the queue takes at most {MAX_SHOWN} characters of arguments")
        reason = without_credentials(decision.reason, setup=event.setup)
        ask = Ask(secrets.token_hex(4), event.principal, event.phase, event.action, shown, reason, time.time())
        return _PREFIX + key, ask

    def poll(self, key: str, ask: Ask) -> Ask:
        """File the ask unless it is there. An answer is handed out once."""
        if (kept := self._store.get(key)) is not None and kept["status"] == "pending":
            return Ask(**kept)
        found = ask

        def take(kept: dict[str, Any] | None) -> dict[str, Any] | None:
            nonlocal found
            found = Ask(**kept) if kept else replace(ask, id=secrets.token_hex(4))
            return asdict(found) if found.status == "pending" else None

        self._store.update(key, take, PENDING_SECONDS)
        return found

    def asks(self) -> list[Ask]:
        return sorted((Ask(**kept) for kept in self._store.items(_PREFIX).values()), key=lambda ask: ask.asked)

    def answer(self, id: str, status: Status, by: Caller) -> Ask:
        """A denial may also take back an approval that has not been used."""
        by.require_operator("answer an ask")
        if current_span.get() is not None:
            raise NotPermitted("an ask cannot be answered from inside a guarded conversation")

        def change(kept: dict[str, Any] | None) -> dict[str, Any]:
            if kept is None or kept["id"] != id:
                raise missing
            return {**kept, "status": status}

        missing = LookupError(f"no ask has the id {id}; it may have expired or been used")
        for key, kept in self._store.items(_PREFIX).items():
            if kept["id"] == id:
                return Ask(**self._store.update(key, change, ANSWERED_SECONDS))
        raise missing


def shown_for_approval(event: Event) -> str:
    """In ASCII, so that invisible and look-alike characters show."""
    return json.dumps(without_credentials(plain(event.subject), setup=event.setup))
