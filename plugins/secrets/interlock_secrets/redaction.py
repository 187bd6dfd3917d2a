"""The one mechanism under every redactor: which formats and kinds, in which roles, with which marker."""

from collections.abc import Iterator, Sequence, Set
from itertools import dropwhile

from interlock_core import Finding, Hit, Role, Rule, Value

from .assignments import ASSIGNMENT, is_credential
from .contacts import CONTACT_KINDS, is_the_point
from .context import Context
from .fields import has_role, held_by
from .formats import Format
from .links import is_meeting_password, is_part_of_link, is_pass
from .logins import COOKIE, is_session
from .personal import EMAIL, NUMBER_KINDS, NUMBER_NAME, NUMBERS, Place, is_email
from .tables import HEADING, secret_cells

MARKER = "[REDACTED {kind}]"
SHOWN = frozenset({Role.CONTENT, Role.REPLY, Role.MEMORY, Role.RESULT})  # where a mask breaks nothing
PERSONAL = {
    "EMAIL": "e-mail address",
    "IBAN": "bank account number",
    "CARD": "card number",
    "SSN": "Social Security number",
    "PHONE": "phone number",
}


def redaction(
    roles: Set[Role],
    *,
    credentials: Sequence[Format] = (),
    personal: Sequence[str] = (),
    marker: str = MARKER,
    keep_contacts: bool = True,
) -> Rule:
    """A rule that masks `credentials`, as the kind SECRET, and the `personal` kinds.

    With `keep_contacts`, contact details stay where they are the point of the call. Links that are meant to be passed
    on stay whole, unless the rule is for a single format.
    """
    if not isinstance(marker, str):
        raise TypeError(f"marker must be a string such as {MARKER!r}, not {marker!r}")
    masks = {kind: marker.replace("{kind}", kind) for kind in ["SECRET", *PERSONAL]}
    written = [*{mask: None for kind in masks for mask in (masks[kind], MARKER.format(kind=kind)) if mask}]
    formats = {known.pattern: (rank, known) for rank, known in enumerate(credentials)}
    # A surer kind claims its digits even if it is not wanted, but nothing after the last wanted kind matters.
    number_kinds = [*dropwhile(lambda item: item[0] not in personal, reversed(NUMBER_KINDS.items()))][::-1]
    keeps_passes = ASSIGNMENT in credentials

    def candidates(value: Value, hits: list[Hit]) -> Iterator[tuple[str, str, Place]]:
        for hit in sorted((hit for hit in hits if hit.pattern in formats), key=lambda hit: formats[hit.pattern][0]):
            if formats[hit.pattern][1].accepts(hit) and not _is_named_by_a_mask(hit, written):
                yield "SECRET", hit.pattern.name, hit.span
        if headings := [hit for hit in hits if hit.pattern is HEADING]:
            yield from (("SECRET", ASSIGNMENT.name, place) for place in secret_cells(headings))
        if not personal:
            return
        yield from (("EMAIL", PERSONAL["EMAIL"], hit.span) for hit in hits if hit.pattern is EMAIL and is_email(hit))
        if runs := [hit for hit in hits if hit.pattern is NUMBERS]:
            context = Context(value, runs[0].match.string, written)
            for kind, find in number_kinds:
                yield from ((kind, PERSONAL[kind], place) for run in runs for place in find(context, run.span))

    def stays(kind: str, name: str, value: Value, start: int, end: int) -> bool:
        if kind == "SECRET":
            return keeps_passes and is_pass(name, value.text, start)
        if kind not in personal or is_part_of_link(kind, value.text, start, end):
            return True
        return kind in CONTACT_KINDS and keep_contacts and is_the_point(kind, value.text[start:end], value)

    def findings(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        taken = bytearray(len(value.text))
        for kind, name, (start, end) in candidates(value, hits):
            # Credentials may overlap in part, and all of each must go. Other kinds yield to whatever came first.
            if taken.find(0, start, end) < 0 or (kind != "SECRET" and taken.find(1, start, end) >= 0):
                continue
            taken[start:end] = b"\1" * (end - start)
            if not stays(kind, name, value, start, end):
                yield Finding(name, value, (start, end), mask=masks[kind])

    def check(value: Value, hits: list[Hit]) -> list[Finding]:
        found = list(findings(value, hits))
        if found and not has_role(value, roles):
            found = []
        if (held := _under_secret_name(value, hits)) and has_role(held, roles) and not is_meeting_password(held):
            found.append(Finding(ASSIGNMENT.name, held, (0, len(held.text)), mask=masks["SECRET"]))
        elif personal and type(value.item) is int and (held := held_by(value)) and has_role(held, roles):
            found += findings(held, [Hit(NUMBERS, match) for match in NUMBERS.compiled.finditer(held.text)])
        return found

    patterns = [*formats, *[EMAIL] * ("EMAIL" in personal), *[NUMBERS] * bool(number_kinds)]
    patterns += [HEADING] * (ASSIGNMENT in credentials)
    for_keys = {Role.KEY: [*patterns, NUMBER_NAME]} if {"SSN", "CARD"}.intersection(personal) else None
    return Rule(roles={*roles, Role.KEY}, patterns=patterns, triggers=for_keys, check=check)


def _is_named_by_a_mask(hit: Hit, masks: Sequence[str]) -> bool:
    """The word SECRET in a mask names nothing, or a second redaction would find more than the first."""
    text, start = hit.match.string, hit.match.start()
    around = ((mask, max(start - len(mask) + 1, 0), start + len(mask) - 1) for mask in masks)
    return hit.pattern is ASSIGNMENT.pattern and any(text.find(*place) >= 0 for place in around)


def _under_secret_name(key: Value, hits: list[Hit]) -> Value | None:
    for hit in hits:
        if hit.pattern is ASSIGNMENT.pattern and hit.match["value"] is None and (held := held_by(key)):
            return held if is_credential(hit.match["name"], held.text) else None
        if hit.pattern is COOKIE.pattern and hit.match["value"] is None and (held := held_by(key)):
            return held if is_session(held.text) else None
    return None
