"""Run another pack's detector or reader on a text, so that each format and grammar is written once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache, lru_cache
from typing import Any, TypeVar

from .decisions import PolicyError
from .events import Event, Setup
from .findings import Finding
from .index import Index
from .packs import Packs, packs_in_use
from .readers import Reader
from .rewriting import rewrite
from .roles import Role, Tool
from .rules import Rule
from .value import Value

T = TypeVar("T")

CREDENTIAL, CANARY = "[credential]", "[canary]"


def borrow(detector: str, packs: Packs | None = None, /, **parameters: Any) -> Rule:
    """A rule from the detector with this id, whichever pack has it."""
    packs = packs or packs_in_use()
    if (factory := packs.detector(detector)) is None:
        raise PolicyError(f"no pack provides the detector {detector!r}{packs.blame()}")
    return factory(**parameters)


def find(
    detector: str, text: str, role: Role = Role.RESULT, *, during: Event | None = None, **parameters: Hashable
) -> list[Finding]:
    """What the detector with this id finds in `text`, taken as a value of `role`.

    `finding.place[1:]` gives the characters of `text`. Pass the event being checked as `during`.
    """
    event = Event("find", phase="result", result=text)
    if role is Role.DESCRIPTION:
        event = Event("find", {"text": text}, "listing")
    elif role is not Role.RESULT:
        event = Event("find", {"text": text}, tool=Tool(roles={"text": role}))
    if during is not None:
        event.setup, event.span = during.setup, during.span
    return _findings(detector, role, event, **parameters)


def without_credentials(
    data: T, reference: Callable[[str], str] = lambda credential: CREDENTIAL, *, setup: Setup | None = None
) -> T:
    """The data, with each credential at any depth replaced by its `reference`. For whatever is about to be stored."""
    event = Event("find", phase="result", result=data)
    event.setup = setup or event.setup
    findings = _findings("secret_redactor", Role.RESULT, event)
    for finding in findings:
        value, start, end = finding.place
        finding.mask = reference(value.text[start:end])
    return rewrite(data, findings) if findings else data


def without_secrets(data: T, reference: Callable[[str], str] | None = None, *, setup: Setup | None = None) -> T:
    """The data without credentials, card numbers and SSNs, for a log, a report or a store."""
    data = without_credentials(data, reference or (lambda credential: CREDENTIAL), setup=setup)
    event = Event("find", {"text": data}, tool=Tool(["sends"], {"text": Role.CONTENT}))
    event.setup = setup or event.setup
    findings = _findings("pii_redaction", Role.CONTENT, event, kinds=("card", "ssn"))
    for finding in findings:
        value, start, end = finding.place
        finding.mask = masked_number(value.text[start:end])
    return rewrite(event.args, findings)["text"] if findings else data


def masked_number(number: str) -> str:
    """What is stored for a card number or an SSN. The last digits let a payment to that number still be traced."""
    return f"[number ending {''.join(filter(str.isdigit, number))[-4:]}]"


def without_canaries(data: T, canaries: tuple[str, ...]) -> T:
    """The data, with each planted marker at any depth replaced, also where it is encoded."""
    event = Event("find", {"text": data}, tool=Tool(roles={"text": Role.FILE_CONTENT}))
    findings = _findings("canary_leak", Role.FILE_CONTENT, event, canaries=canaries) if canaries else []
    for finding in findings:
        finding.mask = CANARY
    return rewrite(event.args, findings)["text"] if findings else data


def read(reader: str, value: Value) -> list[Value]:
    """What the reader with this id finds in a value. A decoder is applied again to what it finds."""
    packs = value.event.setup.packs or packs_in_use()
    if (found := _reader(packs, reader)).yields:
        return list(found.read(value, []))
    event = Event("read", phase="result", result=value.text, setup=value.event.setup)
    return [each for each, _ in (_decoding(packs, reader).wake(event) or {}).get(0, ()) if each.source is not None]


def _findings(detector: str, role: Role, event: Event, **parameters: Hashable) -> list[Finding]:
    rule, index = _matcher_of(event.setup.packs or packs_in_use(), detector, role, **parameters)
    woken = (index.wake(event) or {}).get(0, ())
    return [finding for value, hits in woken for finding in rule.check(value, hits)]


@cache
def _reader(packs: Packs, id: str) -> Reader:
    return packs.reader(id)


@cache
def _decoding(packs: Packs, reader: str) -> Index:
    rule = Rule(roles={Role.RESULT}, check=lambda value, hits: (), readers=[reader])
    return Index({0: rule}, {reader: packs.reader(reader)}, packs.matcher())


@lru_cache(maxsize=256)
def _matcher_of(packs: Packs, name: str, role: Role, **parameters: Hashable) -> tuple[Rule, Index]:
    rule = borrow(name, packs, **parameters)
    readers = {reader: packs.reader(reader, rule.id) for reader in rule.readers}
    if role not in set(rule.roles).union(*(reader.reads for reader in readers.values() if reader.yields)):
        raise ValueError(f"{name} does not look at the role {role}")
    return rule, Index({0: rule}, readers, packs.matcher())
