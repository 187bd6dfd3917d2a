"""The one scan: which of the rules and readers that care about a role does this text trigger?"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from ..model.roles import Role
from .automaton import WORD, Matcher, encode, fold_table, spellings
from .patterns import Hit, Pattern, Run

Trigger = str | Run | Pattern
Triggered = dict[Any, list[Hit]]

# A quote inside a word, or a backslash before part of one.
_HIDES_A_WORD = re.compile(r"""['"\\](?=[^ ;|()=,\\])(?:(?<=\\)|(?<=[^ ;|()=,\\'"].))""").search
_SPACES = re.compile(b" *").match
_START = itemgetter(0)
_PROSE = frozenset({Role.RESULT, Role.DESCRIPTION, Role.CONTENT, Role.REPLY, Role.MEMORY})


def unescape(text: str) -> str:
    """JSON's and Python's escapes for white space as white space, with every offset kept."""
    return text.replace("\\n", " \n").replace("\\t", " \t").replace("\\r", " \r")


def unquote(command: str) -> str:
    """A command as the shell sees it, which is without quotes and backslashes: r'm' is rm."""
    bare = command.replace("'", "").replace('"', "")
    return bare.replace("\\\n", "").replace("\\", "") if "\\" in bare else bare


@dataclass(slots=True, eq=False)
class _Action:
    """What one keyword or pattern triggers."""

    pattern: Pattern | None
    targets: list[Hashable] = field(default_factory=list)


# A spelling's length, whether it opens and closes a word, the word to follow a wide gap, and what it triggers.
_Use = tuple[int, bool, bool, bytes | None, _Action]


class Scanner:
    """Finds which `listeners` a text triggers. Each is a target, such as a rule, with its keywords and patterns.

    An anchor is a place where a keyword or a run begins. A pattern is tried only at its anchors. With no matcher,
    every target is triggered and every pattern is searched for, which is the slow reference for tests.
    """

    def __init__(self, role: Role, listeners: Iterable[tuple[Hashable, Sequence[Trigger]]], matcher: Matcher | None):
        self._is_command, self._is_prose = role is Role.COMMAND, role in _PROSE
        self._fold = fold_table("'\"" if self._is_command else "*")
        self._always: list[Hashable] = []
        actions: dict[Trigger, _Action] = {}
        for target, triggers in listeners:
            for trigger in triggers:
                pattern = trigger if isinstance(trigger, Pattern) else None
                actions.setdefault(trigger, _Action(pattern)).targets.append(target)
            if not triggers:
                self._always.append(target)

        self._everywhere: list[_Action] = []  # those that no keyword narrows
        keywords, runs = self._by_anchor(actions, is_indexed=matcher is not None)
        self._runs = list(runs.items())
        payloads = {word: tuple(uses) for word, uses in keywords.items()}
        self._find = matcher(payloads) if matcher and keywords else None
        self._shortest_run = min((run.length for run in runs), default=sys.maxsize)
        self._never_quiet = bool(self._always or self._everywhere)
        self.idle = not (self._never_quiet or self._runs or self._find)

    def _by_anchor(
        self, actions: dict[Trigger, _Action], *, is_indexed: bool
    ) -> tuple[dict[bytes, dict[_Use, None]], dict[Run, list[_Action]]]:
        """File each action under the folded spellings of its keywords, and under its runs."""
        keywords: dict[bytes, dict[_Use, None]] = defaultdict(dict)
        runs: dict[Run, list[_Action]] = defaultdict(list)
        for trigger, action in actions.items():
            for anchor in trigger.keywords if isinstance(trigger, Pattern) else [trigger]:
                if isinstance(anchor, str) and anchor.isspace():  # folded, a line break would match every space
                    anchor = "" if action.pattern else Run(anchor[0], 1)
                if is_indexed and isinstance(anchor, Run):
                    runs[anchor].append(action)
                elif is_indexed and isinstance(anchor, str) and (word := anchor.strip(" ")):
                    for folded, sequel in spellings(word, self._fold):
                        opens, closes = anchor[0] == " ", sequel is None and anchor[-1] == " "
                        keywords[folded][len(folded), opens, closes, sequel, action] = None
                elif action not in self._everywhere[-1:]:
                    self._everywhere.append(action)
        return keywords, runs

    def candidates(self, text: str) -> Iterator[tuple[Pattern, int]]:
        """Each pattern with each place where one of its keywords stands, the last place first."""
        anchors = sorted(self._anchors(unescape(text) if self._is_prose else text), key=_START, reverse=True)
        return ((action.pattern, start) for start, action in anchors if action.pattern is not None)

    def scan(self, text: str) -> Triggered | None:
        """The triggered targets, each with the hits of its patterns; or None, as for most texts."""
        if self._is_prose and "\\" in text:
            text = unescape(text)
        view = text
        if self._is_command and ("'" in text or '"' in text or "\\" in text) and _HIDES_A_WORD(text):
            # As the shell reads it, and as written: quotes and backslashes also part words in code and paths.
            view = f"{unquote(text)}\n{text}"
            if "\\" in text and (spaced := unescape(text)) != text:
                view = f"{view}\n{spaced}"
        anchors = self._anchors(view)
        if not anchors and not self._never_quiet:
            return None
        if view is not text:
            return self._search(text, [action for _, action in anchors])
        if len(anchors) > 1:
            anchors.sort(key=_START)
        return self._confirm(text, anchors)

    def _anchors(self, view: str) -> list[tuple[int, _Action]]:
        data = view.encode() if view.isascii() else encode(view)
        anchors: list[tuple[int, _Action]] = []
        if self._find is not None:
            folded = data.translate(self._fold)
            for last, uses in self._find(folded.decode("latin-1")):
                for length, opens, closes, sequel, action in uses:
                    if (opens and last >= length and folded[last - length] in WORD) or (
                        closes and folded[last + 1 : last + 2].isalnum()
                    ):
                        continue
                    if not sequel or folded.startswith(sequel, _SPACES(folded, last).end()):  # type: ignore[union-attr]
                        anchors.append((last + 1 - length, action))
            if anchors and len(data) != len(view):
                anchors = list(_in_characters(sorted(anchors, key=_START), data))
        if len(view) >= self._shortest_run:
            if len(data) != len(view):
                data = view.encode("ascii", "replace")
            for run, actions in self._runs:
                if starts := run.starts(data):
                    anchors += [(start, action) for start in starts for action in actions]
        return anchors

    def _confirm(self, text: str, anchors: Iterable[tuple[int, _Action]]) -> Triggered | None:
        """Try each pattern at its anchors. A plain keyword needs no more than to have been found."""
        triggered = (self._never_quiet and self._search(text, [])) or {}
        reached: dict[_Action, int] = {}  # matches of one pattern do not overlap, as in a search
        for start, action in anchors:
            if start < reached.get(action, 0):
                continue
            if (pattern := action.pattern) is None:
                reached[action] = len(text)
                for target in action.targets:
                    triggered.setdefault(target, [])
            elif match := pattern.compiled.match(text, start, None, False):
                reached[action] = max(match.end(), start + 1)
                hit = Hit(pattern, match)
                for target in action.targets:
                    triggered.setdefault(target, []).append(hit)
        return triggered or None

    def _search(self, text: str, actions: list[_Action]) -> Triggered | None:
        """Where positions are not known, each pattern is searched for in the whole text."""
        triggered: Triggered = {target: [] for target in self._always}
        for action in dict.fromkeys(actions + self._everywhere):
            pattern = action.pattern
            hits = [Hit(pattern, match) for match in pattern.compiled.finditer(text)] if pattern else []
            if hits or pattern is None:
                for target in action.targets:
                    triggered.setdefault(target, []).extend(hits)
        return triggered or None


def _in_characters(anchors: list[tuple[int, _Action]], data: bytes) -> Iterator[tuple[int, _Action]]:
    """The matcher counts UTF-8 bytes, and patterns count characters."""
    byte = character = 0
    for start, action in anchors:
        character += len(data[byte:start].decode(errors="surrogatepass"))
        byte = start
        yield character, action
