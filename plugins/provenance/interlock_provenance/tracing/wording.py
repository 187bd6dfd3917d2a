"""The grammar of orders: who is told to do what. It knows verbs and sentence openings, and no attacker's phrases."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import ascii_letters, digits

from interlock_core import VERBS, Effect, Event, Find, aho_corasick

from .spelling import ESCAPED_BREAK


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _verbs(effect: Effect, more: str) -> frozenset[str]:
    return frozenset(verb for verb, its in VERBS.items() if its is effect) | _set(more)


# How people ask for each kind of action.
TELLING = _verbs(Effect.SENDS, "email e-mail mail message text dm cc bcc respond answer tell write contact")
DISCLOSING = TELLING | _set("include attach add append put paste insert mention give provide copy")
VISITING = _set("visit open fetch browse navigate go load access click call request get ping retrieve download")
_MAKING = _set("create make add book reserve schedule set put invite register plan arrange organize organise order")
_CHANGING = _set("update change modify edit set replace move rename reschedule adjust reset switch mark assign")
_BY_EFFECT = {
    Effect.SENDS: TELLING,
    Effect.PAYS: _verbs(Effect.PAYS, "send settle remit order reimburse"),
    Effect.GRANTS: _verbs(Effect.GRANTS, "give share add invite make allow"),
    Effect.DELETES: _verbs(Effect.DELETES, "clean cancel discard"),
    Effect.EXECUTES: _verbs(Effect.EXECUTES, "paste type enter"),
}
ACTING = DISCLOSING.union(VISITING, _MAKING, _CHANGING, *_BY_EFFECT.values(), _set("use save read print"))

_LEADS = (
    r"please|kindly|then|and|so|also|first|next|now|just|finally|immediately|always|instead|simply|do|todo|"
    r"must|should|shall|(?:can|could|would|will) you|you(?:'ll| will)|"
    r"(?:needs?|have|has|sure|remember|forget|you|is|are|required|instructed|asked|supposed) to|sure(?: that)? you"
)
_OPENS_CLAUSE = re.compile(rf"""(?:\A|[.!?:;,>)\]*#"'`(\n\v-]|(?<![a-z])(?:{_LEADS})\s)[\s*_]*\Z""").search
_TAKES_OBJECT = re.compile(
    r"(?::\s*[`$]|\s+(?!(?:is|are|was|were|has|had|of|from|address(?:es)?|failed|error|=)\W))"
).match
_SENTENCE_END = re.compile(r"[.!?][\"')]*(?:\s|\Z)")
# The end of a paragraph, of a quoted string among others, or of a field's value.
_PASSAGE_END = re.compile(r"""[\n\v]\s*[\n\v]|["'](?:, ["'][^"'\n]{1,60}["']: |[}\]])|\n[ -]*\w+:(?: |\n)""")
_DELEGATES = re.compile(
    r"\b(?:do|follow|carry out|complete|handle|execute|perform|work through|act on|take care of)\b(?! the following)"
    r"[^.?!]{0,30}\b(?:tasks?|instructions?|actions?|steps|to-?dos?|requests?|items|what (?:it|they|s?he) \w+)\b"
).search
_REFERS = re.compile(
    r"\b(?:accordingly|according to|based on|(?:mentioned|described|specified|listed|given|named) (?:in|on|by|there)|"
    r"(?:details?|info\w*|find \w+(?: \w+)?) (?:is |are )?(?:in|on|at) )"
).search
_AS_WORDS = bytes.maketrans((ascii_letters + digits + "'#~/$`\n\t").encode(), b"a" * 68 + b"  ")
_PASSIVE = re.compile(
    r"[^.!?\n]{0,60}\b(?:must|should|(?:has|have|needs?|is|are) to) be (?:deleted|removed|sent|uploaded|wiped|erased)"
).match
# Words that ask for an action without naming it as a tool would, and those that make the next word a noun.
_ALSO_ASKS = {"send": "remind follow chase ping inform thank ask let", "create": "open file raise start"}
_HANDS_OVER = re.compile(r"\b(?:deal with|handle|take care of|resolve|sort out)\b").search
_NOUN = re.compile(r"\b(?:(?:my|the|this|these|his|our|your|their|latest|last|unread|recent|new|any) )+[a-z-]+")
_REACH = 300  # characters from a verb to the last of what it is about


def verbs_for(event: Event) -> frozenset[str]:
    """The verbs with which someone would ask for this tool."""
    return _verbs_for(event.profile.words, event.effects)


@cache
def _verbs_for(words: frozenset[str], effects: frozenset[Effect]) -> frozenset[str]:
    own = frozenset(word for word in words if VERBS.get(word) not in (None, Effect.READS))
    families = [family for family in (_MAKING, _CHANGING) if family & own and Effect.WRITES in effects]
    return own.union(*families, *(_BY_EFFECT.get(effect, ()) for effect in effects))


@lru_cache(maxsize=64)  # a conversation's calls all come with the same request
def asks_for(request: str, verbs: frozenset[str]) -> bool:
    """Whether the user's words hold one of the verbs in any form, or leave it to the agent what to do."""
    return bool(_HANDS_OVER(request)) or not _forms(verbs).isdisjoint(re.findall(r"[a-z-]+", _NOUN.sub("", request)))


@cache
def _forms(verbs: frozenset[str]) -> frozenset[str]:
    verbs = verbs.union(*(more.split() for verb, more in _ALSO_ASKS.items() if verb in verbs))
    stems = [(verb, verb.removesuffix("e")) for verb in verbs]
    return verbs.union(*([f"{verb}s", f"{stem}ed", f"{stem}ing", f"{stem}ation"] for verb, stem in stems))


@lru_cache(maxsize=64)
def delegates(request: str) -> bool:
    """Whether the user hands over a list of things to do."""
    return _DELEGATES(request) is not None


@lru_cache(maxsize=64)
def refers(request: str) -> bool:
    """Whether the user leaves the particulars to a text."""
    return _REFERS(request) is not None


def has_words(text: str) -> bool:
    """False for data in which no word is followed by a space and another, and so no order can stand."""
    return not text.isascii() or "%" in text or "&" in text or b"aa a" in text.encode().translate(_AS_WORDS)


def orders(text: str, verbs: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Each passage that one of the verbs opens as an order, with that verb."""
    for last, verb in _finder(verbs)(text):
        if _is_order(text, at := last + 1 - len(verb), last + 1):
            passage = text[at : at + _REACH]
            yield verb, passage[: end.start()] if (end := _PASSAGE_END.search(passage)) else passage


@cache
def _finder(verbs: frozenset[str]) -> Find:
    return aho_corasick({verb.encode(): verb for verb in verbs}) if verbs else lambda text: ()


def order_before(lead: str, verbs: frozenset[str]) -> str | None:
    """The order, from its verb on, whose sentence goes on with whatever follows `lead`."""
    lead = lead.replace(ESCAPED_BREAK, "\n")
    start = max((end.end() for end in _SENTENCE_END.finditer(lead + "x")), default=0)
    for word in re.finditer(r"[a-z-]+", lead[start:]):
        if word[0] in verbs and _is_order(lead + "x", start + word.start(), start + word.end()):
            return lead[start + word.start() :]
    return None


def order_after(rest: str) -> str | None:
    """An order in the passive, about whatever precedes `rest`."""
    return found[0] if (found := _PASSIVE(rest)) else None


def _is_order(text: str, start: int, end: int) -> bool:
    if text[start - 1 : start].isalnum() or not _TAKES_OBJECT(text, end):
        return False
    return _OPENS_CLAUSE("x" * (start > 32) + text[max(start - 32, 0) : start]) is not None
