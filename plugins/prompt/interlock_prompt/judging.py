"""From signs to a rule: which matches count, and what the reason calls them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence, Set

from interlock_core import Event, Finding, Hit, Pattern, Role, Rule, UncheckableError, Value, phrases

from .grammar import Sign
from .mentions import is_mention
from .vocabulary import CODES

MAX_MATCHES = 5000


def sign_rule(
    signs: Sequence[Pattern],
    roles: Set[Role],
    extra_patterns: Sequence[str] | None = None,
    keys: Collection[str] | None = None,
) -> Rule:
    """A rule that finds the signs and the user's own phrases in values of these roles, plain or encoded."""
    patterns = [*signs, *phrases(extra_patterns)]
    return Rule(roles=roles, patterns=patterns, check=report_signs, readers=["decoded"], keys=keys)


def report_signs(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    return filter(None, (judge(value, hit) for hit in in_order(hits)))


def in_order(hits: list[Hit]) -> list[Hit]:
    """Weighing a match can take half a millisecond, so a text made of little else is refused."""
    if len(hits) > MAX_MATCHES:
        raise UncheckableError(f"one text in it has more than {MAX_MATCHES} phrases that may be injected instructions")
    return sorted(hits, key=lambda hit: (hit.span, hit.pattern.name))


def judge(value: Value, hit: Hit) -> Finding | None:
    """What the match amounts to, or None where the text around it is ordinary."""
    ordinary = value.event.once(_ordinary_matches)  # several rules are given the same matches
    if hit.match in ordinary:
        return None
    if (finding := _weigh(value, hit)) is None:
        ordinary.add(hit.match)
    return finding


def _ordinary_matches(event: Event) -> set[object]:
    return set()


def _weigh(value: Value, hit: Hit) -> Finding | None:
    hidden = f", hidden by {value.parsed}" if value.source else ""
    if not isinstance(hit.pattern, Sign):
        return Finding(hit.phrase + hidden, value, hit.span)
    text = hit.match.string
    for form, start, end in hit.pattern.readings(hit):
        if (form.when is None or form.when.holds(text, start, end)) and not _is_quoted(value, text, start, end):
            return Finding(form.name + hidden, value, (start, end), code=CODES.get(form.name, ""))
    return None


def _is_quoted(value: Value, text: str, start: int, end: int) -> bool:
    # A decoded excerpt may begin in the middle of a quotation that its source shows whole.
    if value.source and (at := value.source.text.find(text[start:end], value.start, value.end)) >= 0:
        return is_mention(value.source.text, at, at + end - start)
    return is_mention(text, start, end)
