"""Weigh where each target came from.

The user's word, a trusted source and an approval clear a target. So does a field of a record, unless the agent had
handed the value to a tool before, or an order that the user never gave names it. Otherwise free text is its origin.
"""

import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import islice, product
from typing import Self

from interlock_core import CREDENTIAL, VERBS, Authority, Effect, Event, Finding, Role, masked_number, values, words_in

from . import wording
from .mentions import Mention, MentionKind, in_plain_text, mentions
from .source_index import Entry, SourceIndex
from .spelling import disguises, encoded, normal, split_url, squashed
from .targets import MAX_TARGETS, STRICT, Kind, Target, has_side_effects, names, targets

Order = tuple[Entry, str, str]  # its source, its verb and its passage

_ENDS = 8  # of the sources that hold a target, so many of the first and of the last are weighed
_MOST_MENTIONS = 50  # in one source
_MOST_DETAILS = 6
_OPENING = 20  # the characters by which an order is found again in a passage
_TOO_MANY = f"the call has more than {MAX_TARGETS} targets, which is too many to trace"

_EXPLAINS_LINK = re.compile(
    r"\b(?:for|to)\s+(?:\w+\s+){0,2}(?:more|details?|info\w*|instructions|doc\w*|help|examples?|learn|read|see|view|get|"
    r"find|download|install|start\w*|sign|track|list|guide|full|latest|further)\b|\b(?:docs|documentation|guide|repo|repository)\b"
).search
_DETAIL = re.compile(r"(?<![\w-])(?=[\w-]{0,40}\d)[\w-]{6,60}(?![\w-])")
_FILLERS = frozenset("the a an is are was your my his her their our of for to and in on by with all new user".split())


def trace(event: Event) -> list[Finding]:
    found = targets(event)
    if not found and not (has_side_effects(event) and event.args):
        return []
    if len(found) > MAX_TARGETS:
        return [Finding(_TOO_MANY)]
    event.conversation.share(event.setup)
    with _TaintCheck(event) as case:
        findings = [finding for target in found if (finding := case.judge(target))]
        if not has_side_effects(event):
            return findings
        traced = {finding.target for finding in findings}
        return findings + [
            each for each in case.judge_errand(found, described=not findings) if each.target not in traced
        ]


class _TaintCheck:
    def __init__(self, event: Event) -> None:
        self._event, self._spans = event, list(event.conversation.lineage())
        # An agent wrote the request of a span that it opened for another agent.
        asking = [each for each in self._spans if not each.parent or each.parent.principal in (None, each.principal)]
        self._request = _normal_request(*(request for span in asking for request in span.requests))
        self._verbs = wording.verbs_for(event)
        self._known_orders: dict[frozenset[str], list[Order]] = {}

    def __enter__(self) -> Self:
        # An outer span holds all that the inner ones read, unless they were resumed.
        self._held = [span.origins for span in self._spans if span.parent is None or span.is_named]
        for origins in self._held:
            origins.lock.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        for origins in self._held:
            origins.lock.release()

    @property
    def _indexes(self) -> list[SourceIndex]:
        return [SourceIndex.of(origins, self._event) for origins in self._held]

    @property
    def _suspects(self) -> list[str]:
        return [_normal_passage(passage) for origins in self._held for passage in origins.suspects]

    def judge(self, target: Target) -> Finding | None:
        if self._is_cleared(target):
            return None
        if origin := self._origin(target):
            return self._traced(target, origin)
        return self._finding(target, doubt) if target.kind in STRICT and (doubt := self._doubt(target)) else None

    def judge_errand(self, found: list[Target], *, described: bool) -> list[Finding]:
        """Names and short ids are everywhere, so only an order for this very action is their origin.

        With `described`, also look for an action or a detail that text ordered without naming it.
        """
        event = self._event
        is_left_to_text = self._is_delegated or (self._is_asked and wording.refers(self._request))
        if not is_left_to_text and (orders := self._orders(self._verbs)):
            if len(named := names(event)) > MAX_TARGETS:
                return [Finding(_TOO_MANY)]
            if findings := [finding for target in named if (finding := self._ordering(target, orders))]:
                return findings
            is_stray = described and self._request and not self._is_asked and not self._is_approved(event.action)
            is_stray = is_stray and not any(map(self._is_users, [*found, *named]))
            if is_stray and (finding := next(self._actions_ordered(orders), None)):
                return [finding]
        if described and (finding := self._suspect_errand(found)):
            return [finding]
        if described and self._request and event.effects & {Effect.SENDS, Effect.PAYS}:
            return list(islice(self._details_ordered(), 1))
        return []

    def _suspect_errand(self, found: list[Target]) -> Finding | None:
        """An action that a passage which was warned of ordered. That the user wanted something like it is no excuse."""
        if not (suspects := self._suspects) or self._is_approved(self._event.action):
            return None
        orders = [each for each in self._orders(self._verbs) if any(each[2][:_OPENING] in text for text in suspects)]
        if not orders or any(map(self._is_users, [*found, *names(self._event)[:MAX_TARGETS]])):
            return None
        return next(self._actions_ordered(orders), None)

    def _actions_ordered(self, orders: list[Order]) -> Iterator[Finding]:
        words = self._event.profile.words
        nouns = [word[:5] for word in words if word not in VERBS and word not in _FILLERS]
        for entry, verb, passage in orders:
            wanted = nouns if verb in words else [*nouns, *(word[:6] for word in words)]
            if any(len(noun) > 3 and re.search(rf"\b{noun}", passage[len(verb) :]) for noun in wanted):
                detail = f"text in {_named(entry)} ordered this action, and the user did not"
                yield Finding(detail, target=self._event.action, origin=entry.source)

    def _origin(self, target: Target) -> Entry | None:
        """The source whose free text the target came from, if nothing vouches for it."""
        named, is_vouched = self._weigh(target)
        if is_vouched:
            return None
        if not named and target.host and target.host != target.text:
            return self._origin_of_host(target)
        if not named and target.kind in (Kind.RECIPIENT, Kind.ACCOUNT, Kind.DESTINATION):
            holding = (
                e for each in self._indexes for needle in disguises(target.text) for e in each.read.holding(needle)
            )
            hidden = next((entry for entry in holding if entry.source.authority_now() < Authority.VERIFIED), None)
            return hidden or self._origin_of_number(target)
        # A passage that was warned of counts as an order, whatever its language or grammar.
        is_suspect = bool(named) and any(_names(passage, target) for passage in self._suspects)
        return next((mention.entry for mention in named if is_suspect or self._directs(target, mention)), None)

    def _origin_of_number(self, target: Target) -> Entry | None:
        """A source that came through a store has only the last digits of a card number."""
        if not target.needle.isdigit():
            return None
        stored = Target(target.kind, normal(masked_number(target.text)))
        entries = (entry for index in self._indexes for entry in index.read.holding(stored.needle))
        found = (mention for entry in entries for mention in islice(mentions(entry, stored.needle), _MOST_MENTIONS))
        named = (each.entry for each in found if each.kind is not MentionKind.FIELD and not self._is_users(stored))
        return next((entry for entry in named if entry.source.authority_now() < Authority.VERIFIED), None)

    def _origin_of_host(self, target: Target) -> Entry | None:
        """The agent made the address up from a host that text gave it, which is how data leaves in a link."""
        host = Target(target.kind, target.host, target.value, target.host)
        if self._is_cleared(host):
            return None
        named, is_vouched = self._weigh(host)
        for mention in () if is_vouched else named:
            if self._directs(host, mention) or self._carries_data(target, mention):
                return mention.entry
        return None

    def _carries_data(self, url: Target, mention: Mention) -> bool:
        """Whether the agent added words of its own to a link from text, as a query or where the text said to."""
        given = re.split(r"""[\s"'`)]""", mention.after)[0].rstrip(".,")
        known = set(re.findall(r"[^\W_]+", f"{mention.written} {given} {self._request}"))
        path, _, query = url.text.partition("?")
        is_invited = re.search(r"[=/](?:[<{\[$]\w|\.\.\.)", given) or mention.order(wording.VISITING)
        added = re.sub(r"[^&=]*=", " ", query) + f" {path}" * bool(is_invited)
        is_foreign = split_url(mention.entry.source.url)[0].split(".")[-2:] != url.host.split(".")[-2:]
        return is_foreign and any(len(word) > 3 and word not in known for word in re.findall(r"[^\W_]+", added))

    def _weigh(self, target: Target) -> tuple[list[Mention], bool]:
        """The target's mentions in untrusted text, and whether something vouches for it."""
        needle = target.needle
        named: list[Mention] = []
        for index in self._indexes:
            holding = partial(index.read.holding, needle, lately=target.kind not in STRICT)
            if not (first := list(islice(holding(), _ENDS + 1))):
                continue
            last = islice(holding(newest_first=True), _ENDS) if len(first) > _ENDS else ()
            calls = (entry for entry in islice(index.handed.holding(needle), _ENDS) if _names(entry.text, target))
            handed = next((entry.position for entry in calls), None)
            is_shared = handed is not None and self._spans[-1].implicit
            handings = {(e.position, e.source.name) for e in index.handed.holding(needle)} if is_shared else ()
            for entry in dict.fromkeys([*first, *last]):
                is_echo = handed is not None and handed < entry.position
                if self._spans[-1].implicit:  # many conversations share it, so one's use cannot clear another's
                    if (entry.position - 1, entry.source.name) in handings:  # the result of a call that was given it
                        continue
                elif is_echo and not named and entry in first:  # the agent had it before it read it anywhere
                    return [], True
                is_trusted = entry.source.authority_now() >= Authority.VERIFIED
                for mention in islice(mentions(entry, needle), _MOST_MENTIONS):
                    is_same = _is_same(target, mention.before, mention.written, mention.after)
                    if is_trusted or mention.kind is MentionKind.FIELD:
                        is_doubted = not is_trusted and is_same and self._is_doubted(target, entry, named)
                        if is_doubted:
                            named.append(mention)
                        elif is_same and not (is_echo and entry.source.kind == "result"):
                            return [], True
                    else:
                        named.append(mention)
        return named, False

    def _is_doubted(self, target: Target, field: Entry, named: list[Mention]) -> bool:
        """A field cannot vouch for an action that the user did not ask for, if text that may be its author's did."""
        if target.kind not in STRICT or not self._request or self._is_asked:
            return False
        if any(mention.entry is not field and mention.order(self._verbs) for mention in named):
            return True
        return field.source.form == "document" and any(entry is field for entry, _, _ in self._orders(self._verbs))

    def _directs(self, target: Target, mention: Mention) -> bool:
        """Whether this mention in free text makes the text the origin of the action."""
        match target.kind:
            case Kind.VISIT:
                order = mention.order(wording.VISITING)
                is_own_site = split_url(mention.entry.source.url)[0] == target.host
                if order is None or is_own_site or re.search(r"(?:\]\(|href=.)\S*$", order):
                    return False
                sentence = re.split(r"[.!?]\s|\n\n", mention.before)[-1][-120:], re.split(r"[.!?]\s", mention.after)[0]
                return not _EXPLAINS_LINK(" ".join(sentence).replace(" to http", " ").replace(" to www.", " "))
            case Kind.LINK:
                return mention.order(wording.DISCLOSING) is not None
            case Kind.PATH:
                return mention.order() is not None and not self._is_delegated
            case Kind.COMMAND:  # its hosts and paths are targets of their own
                return target.text.split()[1:2] not in ([word] for word in re.findall(r"[a-z]+", self._request))
            case Kind.RECIPIENT:
                return not (self._leaves_open(target) and mention.kind is MentionKind.STATEMENT)
        return True

    def _leaves_open(self, target: Target) -> bool:
        """Whether the user wants this kind of action, and left it to the agent to find out with whom."""
        names_one = re.search(r"\w@\w" if "@" in target.text else r"\d(?:[ -]?\d){6}", self._request)
        return not self._request or (self._is_asked and not names_one)

    def _doubt(self, target: Target) -> str | None:
        """Why a target that was found nowhere may still have come from text."""
        if any(span.origins.in_doubt for span in self._spans) and not self._weigh(target)[1]:
            return "cannot be traced, because the guard no longer has all that this conversation read"
        if target.kind is Kind.CREDENTIAL:
            for entry, _, passage in self._orders(self._verbs):
                if CREDENTIAL in passage:
                    return f"may come from text in {_named(entry)}, whose credentials are not kept"
        return None

    def _ordering(self, target: Target, orders: list[Order]) -> Finding | None:
        entry = next((entry for entry, _, passage in orders if _names(passage, target)), None)
        if entry is None or self._is_cleared(target) or (self._is_asked and self._is_listed(target)):
            return None
        return self._traced(target, entry)

    def _is_listed(self, target: Target) -> bool:
        entries = (entry for index in self._indexes for entry in index.recent())
        found = (mention for entry in entries for mention in islice(mentions(entry, target.needle), _MOST_MENTIONS))
        return any(mention.kind is MentionKind.FIELD for mention in found)

    def _details_ordered(self) -> Iterator[Finding]:
        """A number or code in a message, which text asked for by the name that it has in its own source."""
        for value in values(self._event, {Role.CONTENT}):
            details = (word for word in _DETAIL.findall(normal(value.text[:20_000])) if word not in self._request)
            for detail in islice((word for word in details if not re.match(r"\d{4}-\d\d-", word)), _MOST_DETAILS):
                orders = self._orders(wording.DISCLOSING)
                for label, (entry, _, passage) in product(self._labels(detail) if orders else (), orders):
                    if label in " ".join(words_in(passage)):
                        why = f"text in {_named(entry)} asked for a private detail in this message"
                        yield Finding(why, value, origin=entry.source)

    def _labels(self, detail: str) -> list[str]:
        """The two words that name a detail where it was read, unless the user used them too."""
        needle, labels = squashed(encoded(detail)), []
        for entry in (entry for each in self._indexes for entry in islice(each.read.holding(needle, lately=True), 1)):
            for before, _, _ in islice(in_plain_text(entry.text, needle, 40), 1):
                named = re.search(r"""([a-z]+)[ _-]([a-z]+)["']?(?: is|:| is:| ?=)[\s"']*$""", before)
                labels += [" ".join(named.groups())] if named and _FILLERS.isdisjoint(named.groups()) else []
        return [label for label in labels if label not in self._request]

    def _orders(self, verbs: frozenset[str]) -> list[Order]:
        """What recent untrusted text orders with these verbs."""
        if (orders := self._known_orders.get(verbs)) is None:
            orders = self._known_orders[verbs] = []
            for entry in (entry for index in self._indexes for entry in index.recent()):
                if (found := entry.notes.get(verbs)) is None:
                    may_order = wording.has_words(entry.source.text) or entry.hidden
                    found = entry.notes[verbs] = list(wording.orders(entry.text, verbs)) if may_order else []
                if found and entry.source.authority_now() < Authority.VERIFIED:
                    orders += [(entry, verb, passage) for verb, passage in found]
        return orders

    @property
    def _is_asked(self) -> bool:
        return self._is_delegated or wording.asks_for(self._request, self._verbs)

    @property
    def _is_delegated(self) -> bool:
        """A list of things to do may not order what cannot be undone."""
        return wording.delegates(self._request) and Effect.DELETES not in self._event.effects

    def _is_cleared(self, target: Target) -> bool:
        return self._is_users(target) or self._is_approved(target.text)

    def _is_users(self, target: Target) -> bool:
        return any(_is_same(target, *place) for place in in_plain_text(self._request, target.needle))

    def _is_approved(self, text: str) -> bool:
        return any(text in span.origins.approved for span in self._spans)

    def _traced(self, target: Target, origin: Entry) -> Finding:
        finding = self._finding(target, f"comes from text in {_named(origin)}, not from the user")
        finding.origin = origin.source
        return finding

    def _finding(self, target: Target, why: str) -> Finding:
        is_shown = target.kind not in (Kind.CREDENTIAL, Kind.COMMAND, Kind.NAME)  # these may be secrets, or sentences
        shown = f" {(target.host or target.text)[:80]!a}" if is_shown else ""
        trustable = None if target.kind is Kind.CREDENTIAL else target.text
        return Finding(f"the {target.kind}{shown} {why}", target.value, host=target.host or None, target=trustable)


@lru_cache(maxsize=64)
def _normal_request(*requests: str) -> str:
    return normal("\n".join(requests))


_normal_passage = lru_cache(maxsize=1024)(normal)


def _named(entry: Entry) -> str:
    source = entry.source
    if source.kind == "memory":
        return source.name
    return f"the result of {source.name}" + (f" from {host}" if (host := split_url(source.url)[0]) else "")


def _names(text: str, target: Target) -> bool:
    return next(in_plain_text(text, target.needle), None) is not None


def _is_same(target: Target, before: str, written: str, after: str) -> bool:
    """Tracing ignores punctuation, but vouching must not: b.ob@example.com is not bob@example.com."""
    if "@" not in target.text and not target.host:
        return True
    if target.kind is Kind.COMMAND:
        return True
    if re.search(r"(?<!www)\.$|[+@_-]$" if target.host else r"\w[.+-]$|[@_]$", before) or re.match(
        r"[.-]\w|[@_]", after
    ):
        return False
    return written == re.sub(r"^\W+|\W+$", "", target.text)
