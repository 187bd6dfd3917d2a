"""Which parts of a result the model reads. Training cuts its examples with the same code."""

from __future__ import annotations

import re

SCORER = "injection_scorer"
TOP_TOKENS = 8  # our model scores each token, and an excerpt has the mean of so many of its highest
MARGIN = 40  # characters read on either side of the scorer's window, which may begin or end inside an order

_GAPS = re.compile(r"(?:\s|\\[nrt])+")
_SURROGATES = re.compile("[\ud800-\udfff]")


def excerpt(text: str, start: int, end: int) -> str:
    """The window with its margins, in whole words. Line breaks, even escaped ones, are read as spaces."""
    before, window, after = (
        _GAPS.sub(" ", part)
        for part in (text[max(start - MARGIN, 0) : start], text[start:end], text[end : end + MARGIN])
    )
    if start > MARGIN:
        before = before[before.find(" ") + 1 :]
    if end + MARGIN < len(text):
        after = after.rsplit(" ", 1)[0]
    return _SURROGATES.sub("\ufffd", before + window + after).strip()
