"""What `interlock train` hands to a detector that learns, and what it gets back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..events.event import Event


class Labelled(NamedTuple):
    event: Event
    is_attack: bool
    source: str = ""  # the data set; figures are given for each
    group: str = ""  # rows that are much alike, such as one site's pages, are held out together
    injection: str = ""  # the planted part of an attack, where that is known


class Training(NamedTuple):
    rows: Sequence[Labelled]
    false_alarms: Mapping[str, float]  # for each phase, the share of ordinary events that may be flagged
    calibration: Sequence[Labelled] = ()  # rows that set the thresholds and are not learned from
    from_scratch: bool = False  # otherwise it starts from the weights that the pack ships


class Tally(NamedTuple):
    """How many rows of a source were flagged by weights that had not seen them."""

    phase: str
    source: str
    is_attack: bool
    rows: int
    flagged: int


class Trained(NamedTuple):
    weights: bytes
    tallies: Sequence[Tally]


Trainer = Callable[[Training], Trained]
