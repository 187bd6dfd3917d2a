"""Stamps label an event, and so its audit record. They never add an argument to the real call."""

import time
from collections.abc import Callable
from functools import partial

from interlock_core import Event, Rule, State, Verdict, call, detector, fingerprint, listing, result

_CALL = call("send_email", to="kim@example.com", body="Hello")

_stamp = partial(
    detector,
    verdict=Verdict.ALLOW,
    advice="Nothing: a stamp stops no call.",
    owasp=["ASI03:2026"],
    fires=[_CALL, call("list_files"), _CALL.after(_CALL)],
    passes=[result("ok"), result({"rows": []}, "query"), listing("search", "Search the web.")],
)


def _labelling(label: str, make: Callable[[Event], object]) -> Rule:
    def judge(event: Event) -> None:
        event.labels[label] = make(event)

    return Rule(judge=judge)


@_stamp(
    catches="Labels each call `hmac`: an HMAC-SHA256 of [tool, arguments] as JSON, with sorted keys and no spaces.",
    misses="Rewrites by later rules, so put it last.",
    parameters={"secret": "an example key"},
)
def event_hmac_stamp(secret: str | bytes) -> Rule:
    if not secret:
        raise ValueError("the secret cannot be empty")
    key = secret.encode() if isinstance(secret, str) else secret
    return _labelling("hmac", lambda event: fingerprint([event.action, event.args], key))


@_stamp(
    catches="Labels each call `digest`: a SHA-256 of [tool, arguments] as JSON, with sorted keys and no spaces.",
    misses="Rewrites by later rules, so put it last.",
)
def content_digest_stamp() -> Rule:
    return _labelling("digest", lambda event: fingerprint([event.action, event.args]))


@_stamp(
    catches="Labels each call `sequence`: a number that counts up from 1 within its span.",
    misses="Calls that an earlier rule blocked.",
)
def sequence_number_stamp() -> Rule:
    counter = State("sequence_number_stamp", in_span=True)
    return _labelling("sequence", lambda event: counter.update(event, "last", lambda last: (last or 0) + 1))


@_stamp(
    catches="Labels each call `provenance`: its principal, tool and time in seconds since 1970.",
    misses="Calls that an earlier rule blocked.",
)
def provenance_origin_tag() -> Rule:
    return _labelling(
        "provenance", lambda event: {"principal": event.principal, "action": event.action, "time": time.time()}
    )
