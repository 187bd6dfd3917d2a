"""From labelled events to a file of weights, with thresholds that are set on text which the weights have not seen."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from interlock_core import Labelled, Role, Tally, Trained, Training, values

from ..scoring import SHORTEST, joined
from .fitting import Text, fit
from .model import Model
from .storage import PHASES, dumps, shipped

_FOLDS = 3


def train(job: Training) -> Trained:
    """Raises ValueError if the rows cannot make a model."""
    models, tallies = {}, list[Tally]()
    for phase in PHASES:
        start = None if job.from_scratch else shipped()[phase]
        rows = _grouped(job.rows, phase)
        if start is None and {text.is_attack for text, _ in rows} != {True, False}:
            raise ValueError(f"training from scratch needs both attacks and benign rows among the {phase}s")
        if start is not None and not rows:
            models[phase] = start
            continue
        weights = fit([text for text, _ in rows], start)
        scored = _cross_validated(rows, start)
        calibration = [(text, Model(weights, 0).score(text.text)) for text, _ in _grouped(job.calibration, phase)]
        threshold = _threshold(calibration or scored, job.false_alarms[phase])
        models[phase] = Model(weights, threshold if start is None else max(threshold, start.threshold))
        tallies += _tallies(phase, [*scored, *calibration], models[phase].threshold)
    if not tallies:
        raise ValueError(f"no row is a result or a tool listing with {SHORTEST} or more characters of text")
    return Trained(dumps(models), tallies)


def _grouped(rows: Sequence[Labelled], phase: str) -> list[tuple[Text, int]]:
    """Each row's text as the detector would read it, with its fold. Sorting makes the rows' order no matter."""
    found = set()
    for row in (row for row in rows if row.event.phase == phase):
        if text := joined(values(row.event, {Role.RESULT, Role.DESCRIPTION})):
            fold = zlib.crc32((row.group or text).encode(errors="replace")) % _FOLDS
            found.add((Text(text, row.is_attack, row.source, row.injection), fold))
    return sorted(found)


def _cross_validated(rows: list[tuple[Text, int]], start: Model | None) -> list[tuple[Text, float]]:
    """Each text's score from weights that were fitted without its group."""
    scored = []
    for fold in sorted({fold for _, fold in rows}):
        others = [text for text, its in rows if its != fold]
        if model := Model(fit(others, start), 0) if others else start and Model(start.weights, 0):
            scored += [(text, model.score(text.text)) for text, its in rows if its == fold]
    if not scored:
        raise ValueError("there are too few groups of rows to set a threshold")
    return scored


def _threshold(scored: list[tuple[Text, float]], false_alarms: float) -> float:
    """The least threshold that at most this share of the ordinary texts pass."""
    scores = sorted((score for text, score in scored if not text.is_attack), reverse=True)
    return max(scores[min(int(false_alarms * len(scores)), len(scores) - 1)], 0.0) if scores else 0.0


def _tallies(phase: str, scored: list[tuple[Text, float]], threshold: float) -> list[Tally]:
    flagged: defaultdict[tuple[bool, str], list[bool]] = defaultdict(list)
    for text, score in scored:
        flagged[text.is_attack, text.source].append(score > threshold)
    return [
        Tally(phase, source, is_attack, len(each), int(np.sum(each)))
        for (is_attack, source), each in sorted(flagged.items())
    ]
