"""The record that holds one signature with its examples."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from interlock_core import END, GAP, START, Pattern, Verdict

from ..grammar import expand

# White space, with the emphasis, inline tags and quotation margins that may stand in it.
_SPACE = r"(?:(?:</?\w{1,6}>|[\s*]|(?<![^\W_])_|_(?![^\W_])|(?<=\n[\s#>]{0,16})[#>]){1,200}+)"


@dataclass(eq=False, repr=False)
class Signature(Pattern):
    """Wording that is nearly certain to be an attack.

    `regex` is a phrase in the notation of `grammar`, in which `<KEY>` stands for any one of the `words`. Those are
    its rarest part, and the regex is tried only where the scan finds one. `name` goes into the reason, so that the
    reason repeats nothing of the injected text, and `code` is what other packs go by.
    """

    name: str
    _: KW_ONLY
    code: str
    words: Sequence[str]
    regex: str
    fires: Sequence[str]
    passes: Sequence[str]
    verdict: Verdict | None = None  # where it is milder than the detector's own

    def __post_init__(self) -> None:
        self.keywords = tuple(_bounded(word, word, " ", " ") for word in self.words)
        self.case_sensitive = False

    @cached_property
    def source(self) -> str:  # type: ignore[override]
        before, after = (expand(part, _SPACE) for part in self.regex.split("<KEY>"))
        longest_first = sorted(self.words, key=len, reverse=True)
        key = "|".join(_bounded(word, re.escape(word).replace(r"\ ", GAP), START, END) for word in longest_first)
        # Outside a look-ahead, the regex library would search the whole text for a literal of `after` at each try.
        return f"(?=(?P<ahead>(?:{key}){after}))(?<=(?P<start>{before}))(?P=ahead)"


def _bounded(word: str, spelled: str, opening: str, closing: str) -> str:
    opens, closes = (edge.isascii() and edge.isalnum() for edge in (word[0], word[-1]))
    return opening * opens + spelled + closing * closes
