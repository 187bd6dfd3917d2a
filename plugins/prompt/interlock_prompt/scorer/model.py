"""The scorer's weights, and the passages of a text that they score highest."""

from __future__ import annotations

import re
from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .features import prepared, words_of

UNIT = 1 / 256  # what one step of a stored weight adds to a score

_CONTEXT = 8  # words on either side of a window that count as its passage, since an order's target often stands there
_ALLOWANCE = 0.5  # a long text has more windows that may be high by chance, so its threshold grows with its logarithm
_LONGEST_ALLOWED = 20_000  # words; beyond this, padding a text buys nothing
_NAMED_WORDS = 6
_BLOCK, _BLOCK_OVERLAP = 1 << 18, 1000  # characters; a longer text is scored in parts, so that memory stays small
_TAKEN = np.iinfo(np.int32).min


class Passage(NamedTuple):
    score: float  # it is above zero where the model's threshold is passed
    start: int
    end: int
    words: list[str]  # those that add most to the score, the weightiest first


@dataclass(frozen=True, eq=False)
class Model:
    """A window's score is the sum of the weights of its words and word pairs, less the threshold."""

    weights: NDArray[np.int16]
    window: int  # words
    threshold: float = 0.0

    def passages(self, text: str, least: float = 0.0, most: int = 1) -> list[Passage]:
        """The `most` highest passages that score above `least`, the highest first."""
        if len(text) <= _BLOCK:
            return self._passages(text, 0, least, most)
        blocks = range(0, len(text), _BLOCK - _BLOCK_OVERLAP)
        found = [each for at in blocks for each in self._passages(text[at : at + _BLOCK], at, least, most)]
        return sorted(found, reverse=True)[:most]

    def score(self, text: str) -> float:
        return next((found.score for found in self.passages(text, -np.inf)), -np.inf)

    def _passages(self, text: str, offset: int, least: float, most: int) -> list[Passage]:
        starts, features = words_of(data := prepared(text))
        if not (count := len(starts)):
            return []
        each = self.weights.take(features)
        sums = _window_sums(each := each[0] + each[1], window := self.window)
        bar = self.threshold + _ALLOWANCE * log(max(min(count, _LONGEST_ALLOWED) / window, 1))
        found: list[Passage] = []
        while len(found) < most and (highest := sums.item(at := int(sums.argmax()))) != _TAKEN:
            if (score := highest * UNIT - bar) <= least:
                break
            first, last = max(at - _CONTEXT, 0), at + window + _CONTEXT
            edges = [*starts[first : last + 1].tolist(), len(data)][: last - first + 1]
            start, end = _characters(data, edges[0]), _characters(data, edges[-1])
            words = _weightiest(data, edges[at - first :], each[at : at + window])
            found.append(Passage(score, offset + start, offset + end, words))
            sums[max(at - window - _CONTEXT, 0) : last] = _TAKEN
        return found


def _window_sums(each: NDArray[np.int16], window: int) -> NDArray[np.int32]:
    """The sum over each run of so many words, or over them all where there are fewer."""
    totals = np.zeros(len(each) + 1, np.int32)  # these may wrap around, and their differences are still right
    np.add.accumulate(each, dtype=np.int32, out=totals[1:])
    return totals[window:] - totals[:-window] if len(each) >= window else totals[-1:]


def _characters(data: bytes, length: int) -> int:
    return len(data[:length].decode(errors="surrogatepass"))


def _weightiest(data: bytes, edges: list[int], each: NDArray[np.int16]) -> list[str]:
    """Only plain words are named, so that nothing shaped like a secret or a link reaches a reason."""
    ranked = (at for at in np.argsort(-each, kind="stable").tolist() if each[at] > 0)
    words = (data[edges[at] : edges[at + 1]].decode(errors="ignore").strip(" \t\r,;'\")*") for at in ranked)
    return [*dict.fromkeys(word.lower() for word in words if re.fullmatch(r"[^\W\d_]{2,14}|[^\W\x00-\x7f]", word))][
        :_NAMED_WORDS
    ]
