"""The one scan: which of the rules and readers that care about a role does this text wake?"""

from __future__ import annotations

import re
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from .matching import WORD, Matcher, encode, fold_table, spellings
from .patterns import Hit, Pattern, Run
from .roles import Role

Trigger = str | Run | Pattern
Woken = dict[Any, list[Hit]]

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
class _Alarm:
    """What one keyword or pattern wakes."""

    pattern: Pattern | None
    targets: list[Hashable] = field(default_factory=list)


# A spelling's length, whether it opens and closes a word, the word to follow a wide gap, and what it wakes.
_Use = tuple[int, bool, bool, bytes | None, _Alarm]


class Scanner:
    """With no matcher, every target wakes and every pattern is searched for: the slow reference for tests."""

    def __init__(self, role: Role, listeners: Iterable[tuple[Hashable, Sequence[Trigger]]], matcher: Matcher | None):
        self._is_command, self._is_prose = role is Role.COMMAND, role in _PROSE
        self._fold = fold_table("'\"" if self._is_command else "*")
        self._always: list[Hashable] = []
        alarms: dict[Trigger, _Alarm] = {}
        for target, triggers in listeners:
            for trigger in triggers:
                pattern = trigger if isinstance(trigger, Pattern) else None
                alarms.setdefault(trigger, _Alarm(pattern)).targets.append(target)
            if not triggers:
                self._always.append(target)

        self._everywhere: list[_Alarm] = []
        keywords: dict[bytes, dict[_Use, None]] = defaultdict(dict)
        runs: dict[Run, list[_Alarm]] = defaultdict(list)
        for trigger, alarm in alarms.items():
            for cue in trigger.keywords if isinstance(trigger, Pattern) else [trigger]:
                if isinstance(cue, str) and cue.isspace():  # folded, a line break would wake on every space
                    cue = "" if alarm.pattern else Run(cue[0], 1)
                if matcher and isinstance(cue, Run):
                    runs[cue].append(alarm)
                elif matcher and isinstance(cue, str) and (word := cue.strip(" ")):
                    for folded, sequel in spellings(word, self._fold):
                        keywords[folded][
                            len(folded), cue[0] == " ", sequel is None and cue[-1] == " ", sequel, alarm
                        ] = None
                elif alarm not in self._everywhere[-1:]:
                    self._everywhere.append(alarm)
        self._runs = list(runs.items())
        payloads = {word: tuple(uses) for word, uses in keywords.items()}
        self._find = matcher(payloads) if matcher and keywords else None
        self._shortest_run = min((run.length for run in runs), default=sys.maxsize)
        self._never_quiet = bool(self._always or self._everywhere)
        self.idle = not (self._never_quiet or self._runs or self._find)

    def candidates(self, text: str) -> Iterator[tuple[Pattern, int]]:
        """Each pattern with each place where one of its keywords stands, the last place first."""
        cues = sorted(self._cues(unescape(text) if self._is_prose else text), key=_START, reverse=True)
        return ((alarm.pattern, start) for start, alarm in cues if alarm.pattern is not None)

    def scan(self, text: str) -> Woken | None:
        if self._is_prose and "\\" in text:
            text = unescape(text)
        view = text
        if self._is_command and ("'" in text or '"' in text or "\\" in text) and _HIDES_A_WORD(text):
            # As the shell reads it, and as written: quotes and backslashes also part words in code and paths.
            view = f"{unquote(text)}\n{text}"
            if "\\" in text and (spaced := unescape(text)) != text:
                view = f"{view}\n{spaced}"
        cues = self._cues(view)
        if not cues and not self._never_quiet:
            return None
        if view is not text:
            return self._search(text, [alarm for _, alarm in cues])
        if len(cues) > 1:
            cues.sort(key=_START)
        return self._confirm(text, cues)

    def _cues(self, view: str) -> list[tuple[int, _Alarm]]:
        data = view.encode() if view.isascii() else encode(view)
        cues: list[tuple[int, _Alarm]] = []
        if self._find is not None:
            folded = data.translate(self._fold)
            for last, uses in self._find(folded.decode("latin-1")):
                for length, opens, closes, sequel, alarm in uses:
                    if (opens and last >= length and folded[last - length] in WORD) or (
                        closes and folded[last + 1 : last + 2].isalnum()
                    ):
                        continue
                    if not sequel or folded.startswith(sequel, _SPACES(folded, last).end()):  # type: ignore[union-attr]
                        cues.append((last + 1 - length, alarm))
            if cues and len(data) != len(view):
                cues = list(_in_characters(sorted(cues, key=_START), data))
        if len(view) >= self._shortest_run:
            if len(data) != len(view):
                data = view.encode("ascii", "replace")
            for run, alarms in self._runs:
                if starts := run.starts(data):
                    cues += [(start, alarm) for start in starts for alarm in alarms]
        return cues

    def _confirm(self, text: str, cues: Iterable[tuple[int, _Alarm]]) -> Woken | None:
        woken = (self._never_quiet and self._search(text, [])) or {}
        reached: dict[_Alarm, int] = {}  # matches of one pattern do not overlap, as in a search
        for start, alarm in cues:
            if start < reached.get(alarm, 0):
                continue
            if (pattern := alarm.pattern) is None:
                reached[alarm] = len(text)
                for target in alarm.targets:
                    woken.setdefault(target, [])
            elif match := pattern.compiled.match(text, start, None, False):
                reached[alarm] = max(match.end(), start + 1)
                hit = Hit(pattern, match)
                for target in alarm.targets:
                    woken.setdefault(target, []).append(hit)
        return woken or None

    def _search(self, text: str, alarms: list[_Alarm]) -> Woken | None:
        """Where positions are not known, each pattern is searched for in the whole text."""
        woken: Woken = {target: [] for target in self._always}
        for alarm in dict.fromkeys(alarms + self._everywhere):
            pattern = alarm.pattern
            hits = [Hit(pattern, match) for match in pattern.compiled.finditer(text)] if pattern else []
            if hits or pattern is None:
                for target in alarm.targets:
                    woken.setdefault(target, []).extend(hits)
        return woken or None


def _in_characters(cues: list[tuple[int, _Alarm]], data: bytes) -> Iterator[tuple[int, _Alarm]]:
    byte = character = 0
    for start, alarm in cues:
        character += len(data[byte:start].decode(errors="surrogatepass"))
        byte = start
        yield character, alarm
