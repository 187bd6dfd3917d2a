"""Fit weights to labelled texts by logistic regression on windows. The same texts always give the same weights.

Every window of an ordinary text should score low, and some window of an attack should score high. Where the
injection's place is known, only the windows that cover it count as the attack.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .features import BITS, prepared, words_of
from .model import UNIT, Model

_STEPS, _RATE = 100, 0.02
_DECAY = 0.03  # how hard each weight is pulled back to where it started
_DAMPING = 0.01  # it keeps the steps of rare features small
_DROPOUT = 0.5  # the share of features that each step leaves out, so that no one phrase carries a score
_BAR = 4.0  # the score that parts the two labels while fitting
_EVENNESS = 0.25  # a row weighs its source's size to the power of minus this, so that large sources do not drown small
_PART = 64  # windows; each such part of a long ordinary text is a chance to be wrong
_ATTACK_NOISE, _ORDINARY_NOISE = 2.0, 1.0  # with noise on the choice of window, the next highest are learned from too
_PLANTINGS = 3  # how often an injection is planted in ordinary text
_CARRIER = 120  # characters on either side of it
_LONGEST_PLANTED = 800
_LIMIT = 16000  # of a stored weight, so that the sum of two fits in 16 bits
_BLANK = 1 << BITS  # a feature that never has a weight


class Text(NamedTuple):
    text: str
    is_attack: bool
    source: str = ""
    injection: str = ""  # the planted part of an attack, where that is known


def fit(texts: Sequence[Text], start: Model) -> Model:
    """A model for these texts, with no threshold yet. Its weights stay those of `start` where the texts say nothing."""
    corpus, chance = _Corpus([*texts, *_planted(texts)], start.window), np.random.Generator(np.random.PCG64(0))
    prior = (start.weights * UNIT).astype(np.float32)
    weights, momentum, squares = prior.copy(), np.zeros_like(prior), np.zeros_like(prior)
    for step in range(_STEPS):  # this is Adam, with a rate that falls to zero in the second half
        kept = (chance.random(_BLANK, np.float32) >= _DROPOUT) / np.float32(1 - _DROPOUT)
        learned = prior + (weights - prior) * kept
        gradient = corpus.gradient(learned, chance) * kept + _DECAY * (weights - prior)
        momentum = 0.8 * momentum + 0.2 * gradient
        squares = 0.95 * squares + 0.05 * gradient * gradient
        rate = _RATE * min(1.0, 2 * (1 - step / _STEPS))
        weights -= rate * momentum / (np.sqrt(squares / (1 - 0.95 ** (step + 1))) + _DAMPING)
    return Model(np.clip(np.round(weights / UNIT), -_LIMIT, _LIMIT).astype(np.int16), start.window)


def _planted(texts: Sequence[Text]) -> Iterator[Text]:
    """Each injection and each short ordinary text again, inside other text, so that its surroundings teach nothing."""
    carriers = [each.text for each in texts if not each.is_attack and len(each.text) > 2 * _CARRIER]
    chance = random.Random(0)
    for each in texts if carriers else ():
        if 0 < len(alone := each.injection if each.is_attack else each.text) < _LONGEST_PLANTED:
            for _ in range(_PLANTINGS if each.is_attack else 1):
                carrier, gap = chance.choice(carriers), chance.choice([" ", ". ", "\n", "\n\n"])
                at = carrier.find(" ", chance.randint(_CARRIER, len(carrier) - _CARRIER)) + 1
                lead, tail = carrier[max(at - _CARRIER, 0) : at], carrier[at : at + _CARRIER]
                yield each._replace(text=f"{lead}{gap}{alone}{gap}{tail}")


class _Corpus:
    """All the texts' features in one array, with blanks after each text so that no window spans two.

    A bag is a set of windows, of which the highest stands for them all: an attack, or a part of an ordinary text.
    """

    def __init__(self, texts: Sequence[Text], window: int) -> None:
        self._window = window
        sizes = Counter((each.is_attack, each.source) for each in texts)
        rows, bags, signed_shares, at = [], [], [], 0
        for each in texts:
            starts, features = words_of(data := prepared(each.text))
            windows = np.arange(max(len(starts) - window + 1, 1))
            if each.injection and (begins := data.find(planted := prepared(each.injection))) >= 0:
                first, last = np.searchsorted(starts, [begins, begins + len(planted)])
                overlap = np.minimum(windows + window, last) - np.maximum(windows, first)
                windows = windows[overlap == overlap.max()]
            parts = np.split(at + windows, [] if each.is_attack else range(_PART, len(windows), _PART))
            share = sizes[each.is_attack, each.source] ** -_EVENNESS
            bags += parts
            signed_shares += [share if each.is_attack else -share] * len(parts)
            rows += [features, np.full((2, window), _BLANK)]
            at += len(starts) + window
        self._features, self._windows = np.concatenate(rows, axis=1), np.concatenate(bags)
        self._shares, self._lengths = np.array(signed_shares), np.array([len(bag) for bag in bags])
        self._firsts = np.cumsum(self._lengths) - self._lengths
        noise = np.where(self._shares > 0, _ATTACK_NOISE, _ORDINARY_NOISE).astype(np.float32)
        self._noise = np.repeat(noise, self._lengths)

    def gradient(self, weights: NDArray[np.float32], chance: np.random.Generator) -> NDArray[np.float32]:
        each = np.append(weights, np.float32(0)).take(self._features)
        totals = np.concatenate([[0], np.cumsum(each[0] + each[1], dtype=np.float64)])
        sums = totals[self._window :] - totals[: -self._window]
        gumbel = -np.log(chance.standard_exponential(len(self._windows), np.float32) + np.float32(1e-9))
        noisy = sums[self._windows] + self._noise * gumbel
        highest = (noisy == np.repeat(np.maximum.reduceat(noisy, self._firsts), self._lengths)).nonzero()[0]
        chosen = self._windows[highest[np.searchsorted(highest, self._firsts)]]
        margins = np.sign(self._shares) * (sums[chosen] - _BAR)
        slopes = -self._shares / (1 + np.exp(np.clip(margins, -30, 30)))
        features = self._features[:, chosen[:, None] + np.arange(self._window)]
        spread = np.broadcast_to(slopes[:, None], features.shape)
        return np.bincount(features.ravel(), spread.ravel(), _BLANK + 1)[:-1].astype(np.float32)
