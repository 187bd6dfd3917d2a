"""Run another detector's matcher on a text, so that each format and grammar is written once."""

from __future__ import annotations

from functools import cache

from .decisions import PolicyError
from .events import Event
from .findings import Finding
from .index import Index
from .packs import Packs, installed_packs
from .roles import Role, Tool
from .rules import Rule


def find(detector: str, text: str, role: Role = Role.RESULT, *, during: Event | None = None) -> list[Finding]:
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
    rule, index = _matcher_of(event.setup.packs or installed_packs(), detector, role)
    woken = (index.wake(event) or {}).get(0, ())
    return [finding for value, hits in woken for finding in rule.check(value, hits)]


@cache
def _matcher_of(packs: Packs, name: str, role: Role) -> tuple[Rule, Index]:
    if (detector := packs.detector(name)) is None:
        raise PolicyError(f"no pack provides the detector {name!r}{packs.blame()}")
    rule = detector()
    readers = {reader: packs.reader(reader, rule.id) for reader in rule.readers}
    if role not in set(rule.roles).union(*(reader.reads for reader in readers.values() if reader.yields)):
        raise ValueError(f"{name} does not look at the role {role}")
    return rule, Index({0: rule}, readers, packs.matcher())
