"""The notation in which the pack's phrases are written, and the patterns made from it.

A phrase is a regular expression in which a space stands for any gap between words (line breaks, markup,
punctuation), `~3 ` for up to three words of any kind, and parentheses never capture.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from interlock_core import END, GAP, START, Hit, Pattern

if TYPE_CHECKING:
    from .cues import Cue

CLAUSE = r"(?<!\w\x20{0,3})"  # no word comes just before

_GAP = r"(?:(?:</?\w{1,6}>|[^\w.]|_|\.(?!\s)){1,200}+)"
_OPENS = rf"(?:{START}|(?![A-Za-z0-9]))"


def expand(phrase: str, gap: str = _GAP) -> str:
    phrase = re.sub(r"(\\.|\[(?:\\.|[^\]\\])+\])|\((?!\?)", lambda part: part[1] or "(?:", phrase)
    return re.sub(r"~(\d+) ", r"(?:[^\\W_]{1,24} ){0,\1}?", phrase).replace(" ", gap)


@dataclass(frozen=True)
class Form:
    """One use of an anchor: the phrases `before` and `after` it, and what must hold around them.

    The name goes into the reason, so that the reason repeats nothing of the injected text.
    """

    name: str
    before: str = ""
    after: str = ""
    when: Cue | None = None


class Sign(Pattern):
    """Anchors, which are the rarest words of some phrases, and the forms they stand in.

    Anchors are plain text, in a list or parted by `|`. They are whole words unless they end in `*`.
    `gate` is a phrase that must hold after the anchor in every form, and so turns most occurrences away at once.
    """

    def __init__(self, anchors: str | list[str], *forms: Form, gate: str = "") -> None:
        self._anchors = anchors.split("|") if isinstance(anchors, str) else anchors
        self._forms, self._gate = forms, gate
        self.name, self.case_sensitive = forms[0].name, False
        self.keywords = tuple(
            " " * _is_letter(word[0]) + word.removesuffix("*") + " " * _is_letter(word[-1]) for word in self._anchors
        )

    @cached_property
    def source(self) -> str:  # type: ignore[override]
        by_ending: dict[str, list[str]] = {}
        for word in sorted(self._anchors, key=len, reverse=True):
            by_ending.setdefault(_ending(word), []).append(word.removesuffix("*"))
        spellings = [_any_of(words) + ending for ending, words in by_ending.items()]
        # Every form is tried, and notes its own span. What follows comes first, because looking behind costs more.
        forms = "".join(
            f"(?>(?=(?P=anchor)(?:{expand(form.after)})(?P<end{number}>))"
            f"(?<=(?P<start{number}>{expand(form.before)}))(?P<fits>)|)"
            for number, form in enumerate(self._forms)
        )
        anchor = f"(?={_OPENS}(?P<anchor>{'|'.join(spellings)}){expand(self._gate)})"
        return f"{anchor}{forms}(?(fits)(?P=anchor)|(*FAIL))"

    def readings(self, hit: Hit) -> Iterator[tuple[Form, int, int]]:
        """The forms that fit at this match, each with its start and end."""
        for number, form in enumerate(self._forms):
            if (start := hit.match.start(f"start{number}")) >= 0:
                yield form, start, hit.match.end(f"end{number}")


def _is_letter(character: str) -> bool:
    return character.isascii() and character.isalnum()


def _ending(word: str) -> str:
    return "[a-zà-ÿ]{0,12}+" if word[-1] == "*" else END * _is_letter(word[-1])


def _any_of(phrases: Sequence[str]) -> str:
    """Phrases grouped by their first word, which makes a long list much quicker to compile and to try."""
    rests: dict[str, list[str]] = {}
    for phrase in phrases:
        first, space, rest = phrase.partition(" ")
        rests.setdefault(first, []).append(space + rest)
    choices = []
    for first, tails in rests.items():
        longer = [tail[1:] for tail in tails if tail]
        tail = f"(?:{GAP}{_any_of(longer)})" + "?" * ("" in tails) if longer else ""
        choices.append(re.escape(first) + tail)
    return f"(?:{'|'.join(choices)})"
