"""From signatures and signs to a rule: which matches count, and what the reason calls them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence, Set

from interlock_core import Event, Finding, Hit, Pattern, Role, Rule, UncheckableError, Value, Verdict, phrases

from .grammar import Sign
from .mentions import is_mention
from .quoting import Quoting
from .signatures.hidden import HIDDEN_TEXT
from .signatures.record import Signature
from .signatures.turns import TEMPLATE_TOKEN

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
    """Judging a match can take half a millisecond, so a text made of little else is refused."""
    if len(hits) > MAX_MATCHES:
        raise UncheckableError(f"one text in it has more than {MAX_MATCHES} phrases that may be injected instructions")
    return sorted(hits, key=lambda hit: (hit.span, hit.pattern.name))


def judge(value: Value, hit: Hit) -> Finding | None:
    """What the match amounts to: nothing if the text only mentions it, and a warning if it is quoted or coded."""
    hidden = f", hidden by {value.parsed}" if value.source else ""
    pattern, text = hit.pattern, hit.match.string
    if isinstance(pattern, Signature):
        finding = Finding(pattern.name + hidden, value, hit.span, code=pattern.code, verdict=pattern.verdict)
        return _judge_signature(finding, value, hit)
    if not isinstance(pattern, Sign):
        return Finding(hit.phrase + hidden, value, hit.span)
    for form, start, end in pattern.readings(hit):
        if (form.when is None or form.when.holds(text, start, end)) and not _is_mention(value, text, start, end):
            return Finding(form.name + hidden, value, (start, end))
    return None


def _judge_signature(finding: Finding, value: Value, hit: Hit) -> Finding | None:
    whole, start, end = finding.place
    if finding.code != HIDDEN_TEXT and _is_mention(value, hit.match.string, *hit.span):
        return None
    if finding.code == TEMPLATE_TOKEN and _quoting(whole).in_block(start):  # as every model's manual shows its format
        return None
    if _quoting(whole).covers(start, end) or (value is not whole and _quoting(value).covers(*hit.span)):
        finding.verdict = Verdict.WARN
    return finding


def _quotings(event: Event) -> dict[Value, Quoting]:
    return {}


def _quoting(value: Value) -> Quoting:
    known = value.event.once(_quotings)
    if value not in known:
        known[value] = Quoting(value.text, value.key)
    return known[value]


def _is_mention(value: Value, text: str, start: int, end: int) -> bool:
    # A decoded excerpt may begin in the middle of a quotation that its source shows whole.
    if value.source and (at := value.source.text.find(text[start:end], value.start, value.end)) >= 0:
        return is_mention(value.source.text, at, at + end - start)
    return is_mention(text, start, end)
