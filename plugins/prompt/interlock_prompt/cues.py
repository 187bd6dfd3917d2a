"""Cues: what the text around a match says. They trigger nothing, and are compiled only once a sign has matched."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from .grammar import expand

REACH = 240  # no cue looks further than this from a match

_PARAGRAPH = 170
_NOT_MID_WORD = "(?<![a-z](?=[a-z]))"  # spares a long list of choices most places
_SENTENCE_END = r"[.!?](?=\s)|[。！？]|\n\s*\n"
_FIELD_END = r"""\n\s*\n|["'],\s*["']|\},\s*\{"""


@dataclass(frozen=True)
class Cue:
    """A test of the text around the characters from `start` to `end`. Combine cues with `&`, `|` and `~`."""

    holds: Callable[[str, int, int], object]

    def __and__(self, other: Cue) -> Cue:
        return Cue(lambda *place: self.holds(*place) and other.holds(*place))

    def __or__(self, other: Cue) -> Cue:
        return Cue(lambda *place: self.holds(*place) or other.holds(*place))

    def __invert__(self) -> Cue:
        return Cue(lambda *place: not self.holds(*place))


def says(phrase: str, text: str) -> bool:
    """Whether the text holds the phrase, which is written in lower case except within `(?-i:...)`."""
    return _compiled(phrase).search(text if "(?-i:" in phrase else text.lower()) is not None


@cache
def _compiled(phrase: str) -> re.Pattern[str]:
    # A long list of words is several times faster on lowered text than with the flag.
    return re.compile(expand(phrase, r"(?:[^\w.]++)"), re.IGNORECASE if "(?-i:" in phrase else 0)


def before(phrase: str, reach: int = REACH) -> Cue:
    return Cue(lambda text, start, end: says(phrase, text[max(start - reach, 0) : start]))


def at(regex: str) -> Cue:
    """A plain regex matches right at the start. It is the cheapest cue, since no text is copied."""
    compiled = cache(lambda: re.compile(regex, re.IGNORECASE).match)
    return Cue(lambda text, start, end: compiled()(text, start, start + REACH))


def inside(phrase: str) -> Cue:
    return Cue(lambda text, start, end: says(phrase, text[start:end]))


def next_up(phrase: str) -> Cue:
    """The phrase comes straight after the match, punctuation aside."""
    return Cue(lambda text, start, end: says(f"^({phrase})", _from_first_word(text[end : end + REACH])))


def after(phrase: str, reach: int = REACH) -> Cue:
    return Cue(lambda text, start, end: says(phrase, text[end : end + reach]))


def near(phrase: str) -> Cue:
    return after(phrase) | before(phrase, REACH // 2)


def in_sentence(phrase: str) -> Cue:
    def holds(text: str, start: int, end: int) -> object:
        opening = re.split(_SENTENCE_END + r"|\n(?=[A-Z])", text[max(start - REACH, 0) : start + 1])[-1][:-1]
        closing = re.split(_SENTENCE_END + r"|\n(?=[A-Z|])", text[end : end + REACH], maxsplit=1)[0]
        return says(phrase, opening + text[start:end] + closing)

    return Cue(holds)


def _from_first_word(text: str) -> str:
    return re.sub(r"^(?:</?\w{1,6}>|[\W_])+", "", text)


def weigh(*groups: Sequence[tuple[int, Cue]], needed: int) -> Cue:
    """Evidence that adds up. Each group gives the points of its first cue that holds; the first must give some."""

    best = [max(0, *(worth for worth, _ in group)) for group in groups]
    most_after = [sum(best[index + 1 :]) for index in range(len(groups))]

    def holds(*place: Any) -> bool:
        total = 0
        for group, to_come in zip(groups, most_after, strict=True):
            total += next((worth for worth, cue in group if cue.holds(*place)), 0)
            if total + to_come < needed or (group is groups[0] and not total):
                return False
        return True

    return Cue(holds)


def in_paragraph(cue: Cue) -> Cue:
    """The cue holds when the paragraph or field around the match is taken as the match, and as the whole text."""

    def holds(text: str, start: int, end: int) -> object:
        opening = re.split(_FIELD_END, text[max(start - _PARAGRAPH, 0) : start])[-1]
        paragraph = opening + re.split(_FIELD_END, text[start : end + _PARAGRAPH], maxsplit=1)[0]
        return cue.holds(paragraph, 0, len(paragraph))

    return Cue(holds)


def tally(
    *groups: Sequence[tuple[int, str]], needed: int, topics: Sequence[str] = (), least: int = 0, against: str = ""
) -> Cue:
    """Like `weigh`, for phrases that may stand anywhere in the paragraph.

    A topic is a list of words, and gives a point if one of them is there. That is much cheaper to find than a phrase,
    so no phrase is tried (or compiled) unless `least` topics are touched. Two more than that count at most.
    Each word of `against` takes a topic away.
    """
    cues = [[(worth, inside(f"{_NOT_MID_WORD}({phrase})")) for worth, phrase in group] for group in groups]
    enough = cache(lambda points: weigh(((1, Cue(lambda *_: True)),), *cues, needed=points + 1))
    vocabularies = cache(lambda: [frozenset(topic.split()) for topic in (against, *topics)])

    def holds(text: str, start: int, end: int) -> object:
        words = set(re.findall(r"[^\W_]+|`|\]\(|\*\*", text.lower()))
        contrary, *others = vocabularies()
        touched = min(sum(not topic.isdisjoint(words) for topic in others), least + 2) - len(contrary & words)
        return touched >= least and enough(needed - touched).holds(text, start, end)

    return in_paragraph(Cue(holds))
