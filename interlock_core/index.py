"""From an event to the rules that it wakes, each with the values that woke it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from .events import Event
from .forms import UncheckableError
from .inference import working_folder
from .matching import Matcher
from .patterns import Hit, Pattern
from .readers import Reader
from .roles import Role
from .rules import Rule
from .scanner import Scanner, Trigger, Woken
from .value import Name, Value
from .walk import SHORT_KEY, Piece, walk

T = TypeVar("T")
Work = dict[int, list[tuple[Value, list[Hit]]]]  # by the rule's position in the policy

MAX_READINGS = 4  # readers applied one upon another, as for base64 inside percent-encoding
_QUIET_KEYS = 4096
_LONG_TEXT = 500
_COMMAND = Role.COMMAND


class ReaderError(Exception):
    def __init__(self, reader: str) -> None:
        self.reader = reader


class _OnDemand(dict[Any, T]):
    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build = build

    def __missing__(self, key: Any) -> T:
        return self.setdefault(key, self._build(key))


class Index:
    """The value rules of one phase. Each role gets its own automaton, built when first needed."""

    def __init__(self, rules: Mapping[int, Rule], readers: Mapping[str, Reader], matcher: Matcher | None) -> None:
        self._rules, self._readers, self._matcher = rules, readers, matcher
        self.scanners = _OnDemand(lambda role: Scanner(role, self._listeners(role, frozenset()), matcher))
        self._derived_scanners = _OnDemand(lambda key: self._build_derived(*key))
        self._keyword_scanners = _OnDemand(self._build_for_keywords)
        self._quiet_keys: set[str] = set()
        self.numeric = {position for position, rule in rules.items() if rule.numbers}

    def wake(self, event: Event) -> Work | None:
        work: Work | None = None
        last: tuple[Scanner, str, Woken | None] | None = None
        numbers: list[Piece] | None = [] if self.numeric else None
        event.pieces = walk(event, self._quiet_keys, numbers)
        for text, role, trail, holder in event.pieces:
            scanner = self.scanners[role]
            if len(text) < _LONG_TEXT:
                woken = None if scanner.idle else scanner.scan(text)
            elif last is not None and last[0] is scanner and last[1] == text:  # MCP results often hold a text twice
                woken = last[2]
            else:
                last = scanner, text, (woken := scanner.scan(text))
            if role is _COMMAND and len(holder) > 1 and (folder := working_folder(holder)):
                woken = _with_parsers(woken, scanner.scan(f"cd {folder}\n{text}"))
            if woken:
                if work is None:
                    work = {}
                self._assign(Value(text, role, event, trail, holder), woken, (), work)
            elif trail and type(trail[1]) is Name and len(text) < SHORT_KEY and len(self._quiet_keys) < _QUIET_KEYS:
                self._quiet_keys.add(text)
        for text, role, trail, holder in numbers or ():
            if woken := {at: hits for at, hits in (self.scanners[role].scan(text) or {}).items() if at in self.numeric}:
                self._assign(Value(text, role, event, trail, holder), woken, (), work := work or {})
        return work

    def wakers(self, event: Event) -> set[str] | None:
        """For measuring: the keywords in the event that make the scan do more. None if nothing does."""
        woken = [self._keyword_scanners[role].scan(text) for text, role, _, _ in walk(event)]
        return {cue for cues in woken if cues for cue in cues if cue} if any(woken) else None

    def _build_for_keywords(self, role: Role) -> Scanner:
        listeners: list[tuple[Hashable, Sequence[Trigger]]] = []
        for _, triggers in self._listeners(role, frozenset()):
            cues = [cue for each in triggers for cue in (each.keywords if isinstance(each, Pattern) else [each])]
            listeners += [(cue.strip() if isinstance(cue, str) else f"a run of {cue.length}", [cue]) for cue in cues]
            listeners += [] if cues else [("", [])]
        return Scanner(role, listeners, self._matcher)

    def _assign(self, value: Value, woken: Woken, via: tuple[str, ...], work: Work) -> None:
        for target, hits in woken.items():
            if type(target) is int:
                work.setdefault(target, []).append((value, hits))
            elif len(via) < MAX_READINGS:
                self._read(target, value, hits, (*via, target.id), work)

    def _read(self, reader: Reader, value: Value, hits: list[Hit], via: tuple[str, ...], work: Work) -> None:
        try:
            found = list(reader.read(value, hits))
        except UncheckableError:
            raise
        except Exception as error:
            raise ReaderError(reader.id) from error
        readers = frozenset(via)
        for derived in found:
            scanner, targets = self._derived_scanners[derived.role, readers]
            if not scanner.idle and (woken := scanner.scan(derived.text)):
                self._assign(derived, {target: hits for target, hits in woken.items() if target in targets}, via, work)

    def _build_derived(self, role: Role, via: frozenset[str]) -> tuple[Scanner, set[Hashable]]:
        """Where the rules listen to a reader's text as to the event's own, they share its automaton."""
        listeners, usual = list(self._listeners(role, via)), list(self._listeners(role, frozenset()))
        targets = {target for target, _ in listeners}
        if targets and listeners == [each for each in usual if each[0] in targets]:
            return self.scanners[role], targets
        return Scanner(role, listeners, self._matcher), targets

    def _listeners(self, role: Role, via: frozenset[str]) -> Iterator[tuple[Hashable, Sequence[Trigger]]]:
        wanted: dict[Reader, None] = {}
        for position, rule in self._rules.items():
            if not via.issubset(rule.readers):
                continue
            if rule.triggers and role in rule.triggers and not via:
                yield position, rule.triggers[role]
            elif role in rule.roles:
                yield position, [*rule.keywords, *rule.patterns]
            for reader in (self._readers[name] for name in rule.readers):
                if role not in reader.reads or (reader.yields and reader.id in via):
                    continue
                if not reader.yields.isdisjoint(rule.roles):
                    yield reader, _cues(rule, reader)
                    wanted[reader] = None
                elif not reader.yields and role in rule.roles:
                    wanted[reader] = None
        for reader in wanted:
            if reader.keywords or reader.patterns or not reader.yields:
                yield reader, [*reader.keywords, *reader.patterns]


def _with_parsers(woken: Woken | None, by_folder: Woken | None) -> Woken:
    """`cat config` is harmless in most folders, so the folder that a command runs in can wake a parser too."""
    return {target: [] for target in by_folder or () if isinstance(target, Reader) and target.yields} | (woken or {})


def _cues(rule: Rule, parser: Reader) -> Sequence[Trigger]:
    """What in unparsed text suggests that the rule will care. Its patterns describe parsed values, so cannot serve."""
    return (isinstance(rule.readers, Mapping) and rule.readers[parser.id]) or _keywords(rule)


def _keywords(rule: Rule) -> Sequence[Trigger]:
    return [*rule.keywords, *(keyword for pattern in rule.patterns for keyword in pattern.keywords)]
