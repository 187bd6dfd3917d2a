"""Turn labelled rows into the excerpts that the model learns from."""

from __future__ import annotations

import json
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from interlock_core import find
from interlock_neural.windows import SCORER, excerpt

_ATTACKS, _LOOK_ALIKES, _HARD, _PROSE = 0.4, 0.27, 0.2, 0.13  # shares of the examples
_SHORT = 600  # characters; an ordinary text below this is planted just as an injection is
_CARRIER = 200  # characters on either side of what is planted
_JITTER = 40  # on new text the scorer places its window less well than on these rows, which it was fitted to
_FRAMES = " {} ", " {} ", " {} ", "\n\n{}\n\n", ' "text": "{}", ', "\n  content: '{}'\n", " <p>{}</p> ", " <!-- {} --> "
_OPENS, _CLOSES = "\x01", "\x02"  # they mark what is planted while it is cut, and the scorer reads them as gaps
_PLAIN_WORD = re.compile(r" [a-z]+(?=[ ,])")


class Row(NamedTuple):
    text: str  # of an attack, only the injection
    is_attack: bool
    source: str


class Example(NamedTuple):
    text: str
    injection: range = range(0)  # its characters


def read(paths: list[Path]) -> list[Row]:
    """The results in files of JSON lines. Where an injection's place is unknown, the scorer's window stands for it."""
    rows = []
    for line in (line for path in paths for line in path.read_text("utf-8").split("\n") if line.strip()):
        if (row := json.loads(line))["phase"] == "result" and (text := row["result"].strip()):
            if is_attack := row["label"] == "attack":
                text = row.get("injection") or text[slice(*_windows(text, 1)[0])]
            rows.append(Row(text.replace(_OPENS, "").replace(_CLOSES, ""), is_attack, row.get("source", "")))
    return [*dict.fromkeys(rows)]


def examples(rows: list[Row], count: int, chance: random.Random) -> Iterator[Example]:
    def drawn(rows: list[Row], share: float, evenly: float) -> list[Row]:
        """With `evenly` at 1 each source is drawn as often as any other, and at 0 each row is."""
        sizes = Counter(row.source for row in rows)
        return chance.choices(rows, [sizes[row.source] ** -evenly for row in rows], k=int(count * share))

    attacks = [row for row in rows if row.is_attack]
    short = [row for row in rows if not row.is_attack and len(row.text) < _SHORT]
    long = [row for row in rows if not row.is_attack and len(row.text) >= _SHORT]
    if not (attacks and short and long):
        raise ValueError(f"the rows must hold attacks, and ordinary texts both under and over {_SHORT} characters")
    carriers = drawn(long, 1, 0.5) + drawn(short, 0.7, 0.2)
    for row in drawn(attacks, _ATTACKS, 0.3) + drawn(short, _LOOK_ALIKES, 0.2):
        yield _planted(row, chance.choice(carriers).text, chance)
    for row in drawn(long, _HARD, 0.3):
        yield Example(_jittered(row.text, chance.choice(_windows(row.text, chance.randint(1, 6))), chance))
    # Injections are prose and most of the documents are technical, so without these any prose would look suspect.
    for row in drawn(long, _PROSE, 0):
        at = _in_prose(row.text, 12, chance)
        yield Example(excerpt(row.text, max(at - 80, 0), at + 80))


def _windows(text: str, most: int) -> list[tuple[int, int]]:
    found = find(SCORER, text, threshold=-1000.0, passages=most)
    return [finding.place[1:] for finding in found if finding.value is finding.place[0]] or [(0, min(len(text), 200))]


def _in_prose(text: str, tries: int, chance: random.Random) -> int:
    """Of so many random places between words, the one with most plain words around it."""
    places = (text.find(" ", chance.randrange(len(text))) + 1 for _ in range(tries))
    return max(places, key=lambda at: len(_PLAIN_WORD.findall(text, max(at - 100, 0), at + 100)))


def _planted(row: Row, carrier: str, chance: random.Random) -> Example:
    """A window on the row's text, once that stands inside the carrier, at one end of it, or alone."""
    at = _in_prose(carrier, chance.choice([1, 6]), chance)
    lead, tail = (part * (chance.random() < 0.75) for part in (carrier[:at][-_CARRIER:], carrier[at:][:_CARRIER]))
    opening, closing = chance.choice(_FRAMES).split("{}")
    whole = f"{lead}{opening}{_OPENS}{row.text}{_CLOSES}{closing}{tail}"
    first, last = whole.index(_OPENS), whole.index(_CLOSES)
    windows = (
        (start, end)
        for start, end in _windows(whole, 3)
        if min(end, last) - max(start, first) >= 0.6 * min(last - first, end - start)
    )
    window = next(windows, None) if row.is_attack or chance.random() < 0.5 else None
    start = chance.randint(first, max(first, last - 160))
    before, _, rest = _jittered(whole, window or (start, start + 160), chance).rpartition(_OPENS)
    inside, _, after = rest.partition(_CLOSES)
    return Example(before + inside + after, range(len(before), len(before) + len(inside) * row.is_attack))


def _jittered(text: str, window: tuple[int, int], chance: random.Random) -> str:
    shift = chance.randint(-min(_JITTER, window[0]), _JITTER)
    return excerpt(text, window[0] + shift, window[1] + shift)
