"""The one scan: which of the rules and readers that care about a role does this text wake?"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .matching import Matcher, fold
from .patterns import Hit, Pattern, Run
from .roles import Role

Trigger = str | Run | Pattern
Woken = dict[Any, list[Hit]]

_WORD = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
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


class Scanner:
    """With no matcher, every target wakes and every pattern is searched for: the slow reference for tests."""

    def __init__(self, role: Role, listeners: Iterable[tuple[Hashable, Sequence[Trigger]]], matcher: Matcher | None):
        self._is_command, self._is_prose = role is Role.COMMAND, role in _PROSE
        self._always: list[Hashable] = []
        alarms: dict[Trigger, _Alarm] = {}
        for target, triggers in listeners:
            for trigger in triggers:
                pattern = trigger if isinstance(trigger, Pattern) else None
                alarms.setdefault(trigger, _Alarm(pattern)).targets.append(target)
            if not triggers:
                self._always.append(target)

        self._everywhere: list[_Alarm] = []
        keywords: dict[str, list[tuple[int, bool, bool, _Alarm]]] = defaultdict(list)
        runs: dict[Run, list[_Alarm]] = defaultdict(list)
        for trigger, alarm in alarms.items():
            for cue in trigger.keywords if isinstance(trigger, Pattern) else [trigger]:
                if matcher and isinstance(cue, Run):
                    runs[cue].append(alarm)
                elif matcher and isinstance(cue, str) and (word := self._spelling(cue)):
                    keywords[word].append((len(word), cue[0] == " ", cue[-1] == " ", alarm))
                elif alarm not in self._everywhere[-1:]:
                    self._everywhere.append(alarm)
        self._runs = list(runs.items())
        self._find = matcher({word: tuple(uses) for word, uses in keywords.items()}) if matcher and keywords else None
        self._rare = bool(self._always or self._everywhere or self._runs)
        self.idle = not (self._rare or self._find)

    def _spelling(self, keyword: str) -> str:
        word = fold(keyword.strip(" "))
        return unquote(word) if self._is_command else word

    def scan(self, text: str) -> Woken | None:
        view = text
        if self._is_command:
            if "'" in text or '"' in text or "\\" in text:
                # As the shell reads it, and as written: quotes and backslashes also part words in code and paths.
                view = f"{unquote(text)}\n{text}\n{unescape(text) if chr(92) in text else ''}"
        elif self._is_prose and "\\" in text:
            view = text = unescape(text)

        starts: dict[_Alarm, list[int]] | None = None
        if self._find is not None:
            for end, uses in self._find(view):
                for length, opens, closes, alarm in uses:
                    start = end - length + 1
                    if (opens and start and view[start - 1] in _WORD) or (closes and view[end + 1 : end + 2] in _WORD):
                        continue
                    if starts is None:
                        starts = {}
                    if alarm in starts:
                        starts[alarm].append(start)
                    else:
                        starts[alarm] = [start]
        if starts is None and not self._rare:
            return None
        return self._confirm(text, view, starts or {})

    def _confirm(self, text: str, view: str, starts: dict[_Alarm, list[int]]) -> Woken | None:
        for run, alarms in self._runs:
            if len(view) >= run.length and (found := list(run.starts(view))):
                for alarm in alarms:
                    starts.setdefault(alarm, []).extend(found)
        for alarm in self._everywhere:
            starts[alarm] = []

        woken: Woken = {target: [] for target in self._always}
        for alarm, positions in starts.items():
            hits = []
            if (pattern := alarm.pattern) is not None:
                if view is text and positions:
                    confirm, done = pattern.compiled.match, 0
                    for start in sorted(positions):
                        if start >= done and (match := confirm(text, start, None, False)):
                            hits.append(Hit(pattern, match))
                            done = max(match.end(), start + 1)
                else:
                    hits = [Hit(pattern, match) for match in pattern.compiled.finditer(text)]
                if not hits:
                    continue
            for target in alarm.targets:
                woken.setdefault(target, []).extend(hits)
        return woken or None
