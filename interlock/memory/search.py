"""Full-text search whose cost follows the query, and not the number of records."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from itertools import pairwise
from math import log

MAX_WORDS = 32

_SAMPLE = 20  # newest records taken for each word
_NARROWINGS = 6  # common words that a search is narrowed by, one after another
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_QUERY = """SELECT search.rowid FROM search CROSS JOIN records ON records.id = search.rowid
    WHERE search MATCH ? AND namespace = ? AND (expires IS NULL OR expires > ?) ORDER BY search.rowid DESC LIMIT ?"""


def spaced(text: str) -> str:
    """Scripts that put no spaces between words are indexed letter by letter."""
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def token_of(namespace: str) -> str:
    return f"{namespace.encode().hex()}0"  # the stemmer leaves alone what ends in a digit


def search(db: sqlite3.Connection, query: str, namespace: str, limit: int, now: float) -> list[int]:
    """Ids, best first: by the rarity of the words that each record holds, and then by recency.

    BM25 would read every record of a common word. Here its newest few say how common it is, and older ones are
    reached through the words that they hold together.
    """
    most = max(limit, _SAMPLE)

    def holding(phrases: list[str]) -> list[int]:
        match = f"space: {token_of(namespace)} AND text: ({' AND '.join(phrases)})"
        return [id for (id,) in db.execute(_QUERY, (match, namespace, now, most))]

    found = {phrase: ids for phrase in _phrases(query) if (ids := holding([phrase]))}
    if not found:
        return []
    total = max(ids[0] for ids in found.values())
    counts = {
        each: len(ids) if len(ids) < most else most * total / (total - ids[-1] + 1) for each, ids in found.items()
    }
    held = {phrase: set(ids) for phrase, ids in found.items()}
    rarest = sorted(found, key=counts.__getitem__)
    common = [phrase for phrase in rarest if len(found[phrase]) == most]
    for lead in dict.fromkeys([rarest[0], *common[:1]]):
        together, ids = [lead], found[lead]
        for phrase in [each for each in common if each != lead][:_NARROWINGS]:
            says_little = counts[phrase] > total / 4 and len(ids) < most
            if len(ids) > 1 and not says_little and (fewer := holding([*together, phrase])):
                together, ids = [*together, phrase], fewer
                for each in together:
                    held[each].update(ids)
    scores: Counter[int] = Counter()
    for phrase, holders in held.items():
        scores.update(dict.fromkeys(holders, log(1 + total / counts[phrase])))
    return sorted(scores, key=lambda id: (-round(scores[id], 6), -id))[:limit]


def _phrases(query: str) -> list[str]:
    """Each word in quotes, so that nothing in a query is syntax. Of too many, the longest say the most."""
    words: list[str] = []
    for word in re.findall(r"""[^\s"'’\0\ud800-\udfff]+""", query.lower()):
        letters = spaced(word).split()
        words += [word] if len(letters) < 3 else map(" ".join, pairwise(letters))
    chosen = sorted(dict.fromkeys(words), key=len, reverse=True)[:MAX_WORDS]
    return [f'"{spaced(word)}"' for word in chosen]
