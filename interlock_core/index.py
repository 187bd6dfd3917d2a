"""From an event to the rules that it wakes, each with the values that woke it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from .decisions import Verdict
from .events import Event
from .forms import UncheckableError
from .matching import Matcher
from .patterns import Hit
from .readers import Reader
from .roles import Role
from .rules import Rule
from .scanner import Scanner, Trigger, Woken
from .value import Name, Value
from .walk import walk

Work = dict[int, list[tuple[Value, list[Hit]]]]  # by the rule's position in the policy

MAX_READINGS = 4  # readers applied one upon another, as for base64 inside percent-encoding
_QUIET_KEYS = 4096


class ReaderError(Exception):
    def __init__(self, reader: str) -> None:
        self.reader = reader


class Index:
    """The value rules of one phase. Each role gets its own automaton, built when first needed."""

    def __init__(self, rules: Mapping[int, Rule], readers: Mapping[str, Reader], matcher: Matcher | None) -> None:
        self._rules, self._readers, self._matcher = rules, readers, matcher
        self._scanners: dict[Role, Scanner] = {}
        self._derived_scanners: dict[tuple[Role, frozenset[str]], Scanner] = {}
        self._quiet_keys: set[str] = set()

    def wake(self, event: Event) -> Work | None:
        work: Work | None = None
        for text, role, trail, holder in walk(event, self._quiet_keys):
            scanner = self._scanners.get(role) or self._scanners.setdefault(role, self._build(role, frozenset()))
            if not scanner.idle and (woken := scanner.scan(text)):
                if work is None:
                    work = {}
                self._assign(Value(text, role, event, trail, holder), woken, (), work)
            elif trail and type(trail[1]) is Name and len(text) < 64 and len(self._quiet_keys) < _QUIET_KEYS:
                self._quiet_keys.add(text)
        return work

    def starts_a_rewrite(self, text: str) -> bool:
        return self._rewriting_keywords.scan(text) is not None

    @cached_property
    def _rewriting_keywords(self) -> Scanner:
        rewriters = [rule for rule in self._rules.values() if rule.verdict is Verdict.MODIFY and not rule.monitor]
        return Scanner(Role.RESULT, [(rule, _keywords(rule)) for rule in rewriters], self._matcher)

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
            if (scanner := self._derived_scanners.get((derived.role, readers))) is None:
                scanner = self._derived_scanners[derived.role, readers] = self._build(derived.role, readers)
            if not scanner.idle and (woken := scanner.scan(derived.text)):
                self._assign(derived, woken, via, work)

    def _build(self, role: Role, via: frozenset[str]) -> Scanner:
        return Scanner(role, self._listeners(role, via), self._matcher)

    def _listeners(self, role: Role, via: frozenset[str]) -> Iterator[tuple[Hashable, Sequence[Trigger]]]:
        wanted: dict[Reader, None] = {}
        for position, rule in self._rules.items():
            if not via.issubset(rule.readers):
                continue
            if role in rule.roles:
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


def _cues(rule: Rule, parser: Reader) -> Sequence[Trigger]:
    """What in unparsed text suggests that the rule will care. Its patterns describe parsed values, so cannot serve."""
    return (isinstance(rule.readers, Mapping) and rule.readers[parser.id]) or _keywords(rule)


def _keywords(rule: Rule) -> Sequence[Trigger]:
    return [*rule.keywords, *(keyword for pattern in rule.patterns for keyword in pattern.keywords)]
