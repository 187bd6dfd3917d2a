"""Cues: what the text around a match says. They trigger nothing, and are compiled only once a sign has matched."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from .grammar import expand

REACH = 240  # no cue looks further than this from a match

_SENTENCE_END = r"[.!?](?=\s)|[。！？]|\n\s*\n"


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
