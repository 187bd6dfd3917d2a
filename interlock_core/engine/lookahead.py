"""Whether the end of a streamed text may turn out to be the beginning of something that a rule masks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..matching.automaton import Matcher
from ..matching.patterns import Pattern, Run
from ..matching.scanner import Scanner
from ..model.roles import Role
from ..rules.rule import RuleSpec

_SHORTEST_PREFIX = 2  # one letter begins some keyword nearly always, and gives nothing away
_NEAR_WORDS = 3
# An unfinished word that may be a token or a long number, whose keyword has not arrived or which has none.
_TOKEN = re.compile(r"(?:\d[ -]?){4}\Z|(?<!\S)(?=\S*\d)(?=\S*[A-Za-z])\S{4,}\Z").search
_WORD_START = re.compile(r"(?<![a-z0-9])\S|[^a-z0-9\s]").finditer


class Lookahead:
    def __init__(self, rewriters: Sequence[object], matcher: Matcher | None) -> None:
        rules = [rule for rule in rewriters if isinstance(rule, RuleSpec) and (rule.keywords or rule.patterns)]
        # Nothing tells what a plain function or a rule without keywords will mask, so they wait for whole lines.
        self._waits_for_lines = len(rules) < len(rewriters)
        self._has_rules = bool(rules)
        keywords = [keyword for rule in rules for keyword in rule.keywords]
        patterns = [pattern for rule in rules for pattern in rule.patterns]
        self._keywords = Scanner(Role.RESULT, [(True, keywords)] if keywords else [], matcher)
        self._patterns = Scanner(Role.RESULT, [(True, patterns)] if patterns else [], matcher)
        anchors: list[str | Run] = [*keywords, *(anchor for pattern in patterns for anchor in pattern.keywords)]
        words = {anchor.strip().lower() for anchor in anchors if isinstance(anchor, str)}
        self._prefixes = {word[:length] for word in words for length in range(_SHORTEST_PREFIX, len(word) + 1)}
        self._longest = max(map(len, words), default=0)

    def is_unfinished(self, text: str) -> bool:
        line = text.rpartition("\n")[2]
        if line and self._waits_for_lines:
            return True
        if not self._has_rules:
            return False
        end = line[-self._longest - 1 :].lower()
        if _TOKEN(line[-64:]) or any(end[start.start() :] in self._prefixes for start in _WORD_START(end)):
            return True
        if self._keywords.scan(" ".join(line.split()[-_NEAR_WORDS:])):
            return True
        return any(_runs_to_the_end(pattern, text, start) for pattern, start in self._patterns.candidates(text))


def _runs_to_the_end(pattern: Pattern, text: str, start: int) -> bool:
    """Whether the pattern was still matching when the text ran out."""
    match = pattern.compiled.match(text, start, partial=True)
    return match is not None and match.end() == len(text)
