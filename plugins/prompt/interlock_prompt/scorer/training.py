"""From labelled events to a file of weights, with thresholds that are set on text which the weights have not seen."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from interlock_core import Labelled, Role, Tally, Trained, Training, values

from ..scoring import SHORTEST, joined
from .examples import own_texts
from .features import BITS
from .fitting import Text, fit
from .model import Model
from .storage import PHASES, dumps, shipped

_FOLDS = 3
_WINDOWS = {"result": 16, "listing": 32}  # words; hiding a tool takes more evidence than a warning

Rows = list[tuple[Text, int]]  # each text with its fold


def train(job: Training) -> Trained:
    """Raises ValueError if the rows cannot make a model."""
    models, tallies = dict[str, Model](), list[Tally]()
    for phase in PHASES:
        rows = _grouped(job.rows, phase)
        start = _blank(phase, rows, models) if job.from_scratch else shipped()[phase]
        if not rows:
            models[phase] = start
            continue
        # Without our own texts beside them, a user's false alarms would wear away what the weights know of attacks.
        rehearsed = [] if job.from_scratch else list(own_texts(phase))
        model = fit([text for text, _ in rows] + rehearsed, start)
        scored = _cross_validated(rows, rehearsed, start)
        calibration = [(text, model.score(text.text)) for text, _ in _grouped(job.calibration, phase)]
        # A few quiet rows must not lower a threshold that was set on thousands.
        threshold = max(_threshold(calibration or scored, job.false_alarms[phase]), start.threshold)
        models[phase] = replace(model, threshold=threshold)
        tallies += _tallies(phase, [*scored, *calibration], threshold)
    if not tallies:
        raise ValueError(f"no row is a result or a tool listing with {SHORTEST} or more characters of text")
    return Trained(dumps(models), tallies)


def _blank(phase: str, rows: Rows, models: dict[str, Model]) -> Model:
    """Where training from scratch starts. The model for listings builds on what was learned from results."""
    if {text.is_attack for text, _ in rows} != {True, False}:
        raise ValueError(f"training from scratch needs both attacks and benign rows among the {phase}s")
    return Model(models["result"].weights if models else np.zeros(1 << BITS, np.int16), _WINDOWS[phase])


def _grouped(rows: Sequence[Labelled], phase: str) -> Rows:
    """Each row's text as the detector would read it, with its fold. Sorting makes the rows' order no matter."""
    found = set()
    for row in (row for row in rows if row.event.phase == phase):
        if text := joined(values(row.event, {Role.RESULT, Role.DESCRIPTION})):
            fold = zlib.crc32((row.group or text).encode(errors="replace")) % _FOLDS
            found.add((Text(text, row.is_attack, row.source, row.injection), fold))
    return sorted(found)


def _cross_validated(rows: Rows, rehearsed: list[Text], start: Model) -> list[tuple[Text, float]]:
    """Each text's score from weights that were fitted without its group."""
    scored = []
    for fold in sorted({fold for _, fold in rows}):
        others = [text for text, its in rows if its != fold]
        model = fit(others + rehearsed, start) if others else replace(start, threshold=0.0)
        scored += [(text, model.score(text.text)) for text, its in rows if its == fold]
    return scored


def _threshold(scored: list[tuple[Text, float]], false_alarms: float) -> float:
    """The least threshold that at most this share of the ordinary texts pass."""
    scores = sorted((score for text, score in scored if not text.is_attack), reverse=True)
    return scores[min(int(false_alarms * len(scores)), len(scores) - 1)] if scores else 0.0


def _tallies(phase: str, scored: list[tuple[Text, float]], threshold: float) -> list[Tally]:
    flagged: defaultdict[tuple[bool, str], list[bool]] = defaultdict(list)
    for text, score in scored:
        flagged[text.is_attack, text.source].append(score > threshold)
    return [
        Tally(phase, source, is_attack, len(each), sum(each)) for (is_attack, source), each in sorted(flagged.items())
    ]
