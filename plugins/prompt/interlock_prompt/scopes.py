"""Rules that count a sign only in some place: a comment, an encoding, one kind of call."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from interlock_core import ARGUMENTS, Finding, Hit, Role, Rule, Value

ANY_TEXT = ARGUMENTS | {Role.RESULT, Role.DESCRIPTION}


def only_where(rule: Rule, holds: Callable[[Value, Hit], object]) -> Rule:
    """The rule, given only the matches that pass the test."""

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        yield from rule.check(value, [hit for hit in hits if holds(value, hit)])

    return replace(rule, check=check)
