"""The gate's check on a pack's keyword matcher. One that misses a keyword would switch detectors off unseen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random

from interlock_core import Event, Matcher, aho_corasick
from interlock_core.matching.automaton import encode, fold_table

from .outcomes import Outcome, failed, passed

_AWKWARD = "aaaaaa a.*b [x] \\d+ (?i) $^ \0 пароль 密码 é"  # repeats, regex syntax, a null byte and wide characters
_SAMPLES = 200
_LONG_TEXT = 1_000_000  # a matcher may change its method once it has seen much text


def check_matcher(matcher: Matcher, ordinary: Sequence[Event]) -> Outcome:
    """It must find just what the built-in matcher finds, in short texts and in a long one."""
    texts = [encode(text).translate(fold_table("")) for text in (_AWKWARD, *(str(each.subject) for each in ordinary))]
    whole, random = b" ".join(texts), Random(0)
    # The keywords are cut from the texts, so that each one occurs and many overlap.
    starts = [*range(len(texts[0])), *random.sample(range(len(whole)), _SAMPLES)]
    keywords = {keyword: (keyword,) for at in starts for size in (4, 9) for keyword in [whole[at : at + size]]}
    find, built_in = matcher(keywords), aho_corasick(keywords)
    for folded in (b"", *texts, whole * (_LONG_TEXT // len(whole) + 1), *texts):
        text = folded.decode("latin-1")
        found, expected = Counter(find(text)), Counter(built_in(text))
        for fault, hits in ("misses", expected - found), ("wrongly reports", found - expected):
            if hits:
                end, payload = next(iter(hits))
                return failed(
                    f"it {fault} {payload!r:.60} ending at byte {end} of a text of {len(text)} bytes",
                    "Give (the index of its last byte, its payload) once for each occurrence, even if they overlap.",
                )
    return passed()
