"""From an event to the rules that it triggers, each with the values that triggered it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..arguments.inference import working_folder
from ..arguments.trail import Name
from ..arguments.walk import SHORT_KEY, Piece
from ..events.event import Event
from ..events.reader import Reader
from ..events.value import Value
from ..matching.automaton import Matcher
from ..matching.patterns import Hit
from ..matching.scanner import Scanner, Trigger, Triggered
from ..model.errors import UncheckableError
from ..model.roles import Role
from ..rules.rule import RuleSpec

T = TypeVar("T")
Work = dict[int, list[tuple[Value, list[Hit]]]]  # the matches of each triggered rule, by its position in the policy

MAX_READINGS = 4  # readers applied one upon another, as for base64 inside percent-encoding
_QUIET_KEYS = 4096
_LONG_TEXT = 500
_COMMAND = Role.COMMAND


class ReaderError(Exception):
    """A reader raised. Its own error is the cause."""

    def __init__(self, reader: str) -> None:
        self.reader = reader


class _OnDemand(dict[Any, T]):
    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build = build

    def __missing__(self, key: Any) -> T:
        return self.setdefault(key, self._build(key))


class Index:
    """The value rules of one phase. Each role gets its own automaton, built when first needed."""

    def __init__(self, rules: Mapping[int, RuleSpec], readers: Mapping[str, Reader], matcher: Matcher | None) -> None:
        self._rules, self._readers, self._matcher = rules, readers, matcher
        self.scanners = _OnDemand(lambda role: Scanner(role, self.listeners(role, frozenset()), matcher))
        self._derived_scanners = _OnDemand(lambda key: self._build_derived(*key))
        self._quiet_keys: set[str] = set()  # mapping keys that triggered nothing, so that walks can leave them out
        self.numeric = {position for position, rule in rules.items() if rule.numbers}

    def trigger(self, event: Event) -> Work | None:
        """Walk the event, scan each text once, and run the readers that the scan calls for."""
        work: Work | None = None
        last: tuple[Scanner, str, Triggered | None] | None = None
        numbers: list[Piece] | None = [] if self.numeric else None
        event.pieces = event.walk(self._quiet_keys, numbers)
        for text, role, trail, holder in event.pieces:
            scanner = self.scanners[role]
            if len(text) < _LONG_TEXT:
                triggered = None if scanner.idle else scanner.scan(text)
            elif last is not None and last[0] is scanner and last[1] == text:  # MCP results often hold a text twice
                triggered = last[2]
            else:
                last = scanner, text, (triggered := scanner.scan(text))
            if role is _COMMAND and len(holder) > 1 and (folder := working_folder(holder)):
                triggered = _with_parsers(triggered, scanner.scan(f"cd {folder}\n{text}"))
            if triggered:
                if work is None:
                    work = {}
                self._assign(Value(text, role, event, trail, holder), triggered, (), work)
            elif trail and type(trail[1]) is Name and len(text) < SHORT_KEY and len(self._quiet_keys) < _QUIET_KEYS:
                self._quiet_keys.add(text)
        return self._with_numbers(event, numbers, work or {}) if numbers else work

    def _with_numbers(self, event: Event, numbers: list[Piece], work: Work) -> Work:
        """Numbers go only to the rules that ask for them."""
        for text, role, trail, holder in numbers:
            triggered = {at: hits for at, hits in (self.scanners[role].scan(text) or {}).items() if at in self.numeric}
            self._assign(Value(text, role, event, trail, holder), triggered, (), work)
        return work

    def _assign(self, value: Value, triggered: Triggered, via: tuple[str, ...], work: Work) -> None:
        """Hand the value to each rule that it triggered, and run each reader. `via` names the readers so far."""
        for target, hits in triggered.items():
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
            if not scanner.idle and (triggered := scanner.scan(derived.text)):
                self._assign(
                    derived, {target: hits for target, hits in triggered.items() if target in targets}, via, work
                )

    def _build_derived(self, role: Role, via: frozenset[str]) -> tuple[Scanner, set[Hashable]]:
        """The scanner for what readers yield. It is the role's usual one wherever the triggers are the same."""
        listening, usual = list(self.listeners(role, via)), list(self.listeners(role, frozenset()))
        targets = {target for target, _ in listening}
        if targets and listening == [each for each in usual if each[0] in targets]:
            return self.scanners[role], targets
        return Scanner(role, listening, self._matcher), targets

    def listeners(self, role: Role, via: frozenset[str]) -> Iterator[tuple[Hashable, Sequence[Trigger]]]:
        """Each rule or reader that wants values of this role, read `via` these readers, with what triggers it."""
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
                    yield reader, _anchors(rule, reader)
                    wanted[reader] = None
                elif not reader.yields and role in rule.roles:
                    wanted[reader] = None
        for reader in wanted:
            if reader.keywords or reader.patterns or not reader.yields:
                yield reader, [*reader.keywords, *reader.patterns]


def _with_parsers(triggered: Triggered | None, by_folder: Triggered | None) -> Triggered:
    """`cat config` is harmless in most folders, so the folder that a command runs in can trigger a parser too."""
    return {target: [] for target in by_folder or () if isinstance(target, Reader) and target.yields} | (
        triggered or {}
    )


def _anchors(rule: RuleSpec, parser: Reader) -> Sequence[Trigger]:
    """The keywords in unparsed text that make it worth parsing for this rule. Its patterns fit only parsed values."""
    return (isinstance(rule.readers, Mapping) and rule.readers[parser.id]) or _keywords(rule)


def _keywords(rule: RuleSpec) -> Sequence[Trigger]:
    return [*rule.keywords, *(keyword for pattern in rule.patterns for keyword in pattern.keywords)]
