"""What triggers a rule: keywords, runs of characters, and patterns that are confirmed where a keyword stands.

A keyword matches in any letter case. A space before or after it asks for a word boundary there, and a space inside
it stands for a GAP: any run of ASCII white space and asterisks.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..model.locks import cached_property

if TYPE_CHECKING:
    import regex

    Match = regex.Match[str]
else:
    Match = object

# Word boundaries as keywords understand them. Unlike \b, they hold beside an underscore and inside Chinese text.
START = r"(?<![A-Za-z0-9])"
END = r"(?![A-Za-z0-9])"
GAP = r"[\t-\r\x20*]{1,200}+"


def words(text: str) -> tuple[str, ...]:
    """Whole-word keywords: `words("rm del")` triggers on "rm" but not on "format"."""
    return tuple(f" {word} " for word in text.split())


def stems(text: str) -> tuple[str, ...]:
    """Keywords that begin a word: `stems("ignor")` triggers on "ignoring" but not on "signor"."""
    return tuple(f" {word}" for word in text.split())


@dataclass(frozen=True)
class Run:
    """For shapes with no keyword: `length` or more characters of `alphabet` in a row. Beyond ASCII all are "?"."""

    alphabet: str
    length: int

    @cached_property
    def _table(self) -> bytes:
        return bytes(code < 128 and chr(code) in self.alphabet for code in range(256))

    def starts(self, data: bytes) -> list[int]:
        classes, needle = data.translate(self._table), b"\1" * self.length
        starts, start = [], classes.find(needle)
        while start >= 0:
            starts.append(start)
            end = classes.find(0, start + self.length)
            start = end if end < 0 else classes.find(needle, end)
        return starts


class Pattern:
    """A regular expression that is tried only where one of its keywords (or runs) begins.

    Every match must therefore begin at a keyword; use a look-behind for what comes before it. The matched span
    is the group `value` if that took part, and otherwise the whole match, extended back to the group `start`.
    """

    def __init__(
        self, source: str, keywords: Iterable[str | Run], *, name: str = "", case_sensitive: bool = False
    ) -> None:
        self.source, self.keywords, self.name, self.case_sensitive = source, tuple(keywords), name, case_sensitive
        if isinstance(keywords, str) or not self.keywords:
            raise ValueError(f"the pattern {source!r} needs a list of keywords")

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        import regex

        return regex.compile(self.source, 0 if self.case_sensitive else regex.IGNORECASE)

    def __repr__(self) -> str:
        return f"Pattern({self.name or self.source!r})"


@dataclass(slots=True)
class Hit:
    """One match of one of a rule's patterns."""

    pattern: Pattern
    match: Match

    @property
    def span(self) -> tuple[int, int]:
        match = self.match
        groups = match.re.groupindex
        if "value" in groups and match.start("value") >= 0:
            return match.span("value")
        if "start" in groups and match.start("start") >= 0:
            return match.start("start"), match.end()
        return match.span()

    @property
    def text(self) -> str:
        start, end = self.span
        return self.match.string[start:end]

    @property
    def phrase(self) -> str:
        """The match as a reason may quote it: on one line, in lower case and short."""
        return " ".join(self.text[:200].lower().split())[:60]


def phrases(texts: Iterable[str] | None) -> list[Pattern]:
    """Patterns for plain phrases, in any letter case and with any spacing."""
    if isinstance(texts, str):
        raise TypeError(f"expected a list of phrases, not the single string {texts!r}")
    patterns = []
    for text in dict.fromkeys(form for given in texts or () for form in _forms(given)):
        if not (parts := text.split()):
            raise ValueError("a phrase cannot be empty")
        opens, closes = (edge.isascii() and edge.isalnum() for edge in (parts[0][0], parts[-1][-1]))
        at = parts.index(max(parts, key=len))  # the longest word is likely the rarest, so it is the keyword
        before = START * opens + "".join(re.escape(part) + r"\s+" for part in parts[:at])
        rest = r"\s+".join(map(re.escape, parts[at:])) + END * closes
        source = f"(?={re.escape(parts[at])})(?<=(?P<start>{before})){rest}" if at else before + rest
        patterns.append(Pattern(source, [" " * (opens and not at) + parts[at]]))
    return patterns


def _forms(text: str) -> list[str]:
    """An apostrophe may be straight or curly, an accent may be part of its letter or follow it, and ß may be SS."""
    straight = text.replace("\u2019", "'")
    return [form for each in dict.fromkeys([straight, straight.replace("'", "\u2019")]) for form in _accented(each)]


def _accented(text: str) -> list[str]:
    if text.isascii():
        return [text]
    import unicodedata

    cases = [text] if len(text.upper()) == len(text) else [text, text.upper()]
    return [unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")]
