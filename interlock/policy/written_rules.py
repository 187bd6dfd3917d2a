"""The keyword and pattern rules that a policy file defines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any
from unicodedata import normalize

import regex

from interlock_core import ARGUMENTS, Finding, Hit, Role, Rule, Value, phrases

_RESTRICTED = "The user's policy restricts this; go on without it, or ask the user."
_WARY = "The user's policy asks you to treat this with care."


def written_rule(written: Mapping[str, Any]) -> Rule:
    """With both keywords and a pattern, the pattern is searched for only in values that hold a keyword."""
    pattern = regex.compile(normalize("NFC", written["pattern"])) if written.get("pattern") else None

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        # The match is not quoted: what a user lists is often the very thing that must not be repeated.
        if pattern is None:
            yield from (Finding("matches a listed keyword", value, hit.span) for hit in hits)
        else:
            yield from (Finding("matches the pattern", value, span) for span in _matches(pattern, value.text))

    return Rule(
        id=written["id"],
        roles=frozenset(map(Role, written.get("roles", ARGUMENTS))),
        patterns=phrases(written.get("keywords")),
        check=check,
        actions=written.get("tools"),
        numbers=pattern is not None or any(map(_is_number, written.get("keywords", ()))),
        mask=written.get("mask", "[REDACTED]"),
        advice=written.get("reason", _WARY if written.get("verdict") == "warn" else _RESTRICTED),
    )


def _is_number(keyword: str) -> bool:
    return regex.fullmatch(r"[-+.\d]+", keyword.strip()) is not None


def _matches(pattern: regex.Pattern[str], text: str) -> list[tuple[int, int]]:
    """In the text as it is, and with straight apostrophes or composed accents, which look the same."""
    spans = {
        match.span() for form in {text, text.replace("\u2019", "'")} for match in pattern.finditer(form) if match[0]
    }
    if (composed := normalize("NFC", text)) != text:
        origins: list[tuple[int, int]] = []  # of each composed character
        for letter in regex.finditer(r"\X", text):
            origins += [letter.span()] * len(normalize("NFC", letter[0]))
        spans |= {(origins[m.start()][0], origins[m.end() - 1][1]) for m in pattern.finditer(composed) if m[0]}
    return sorted(spans)
