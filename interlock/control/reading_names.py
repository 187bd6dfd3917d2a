"""Whether a tool's name says that it only reads. The shape is [namespace] verb [object], with no second action."""

from __future__ import annotations

import re
from functools import lru_cache

from interlock_core import VERBS, Effect
from interlock_core.arguments.vocabulary import CONJUNCTIONS, DATABASES, FILES, QUERIES, WEB
from interlock_core.model.names import words_in


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = frozenset(verb for verb, effect in VERBS.items() if effect is Effect.READS)
# These also end the names of things, as in `pin_query`, so after an unknown word they may not be the verb.
_ALSO_NOUNS = _set("list query view check count preview diff estimate head tail load open download visit")
# Services and kinds of thing, which many servers put before the verb.
_NAMESPACES = DATABASES | FILES | WEB
_NAMESPACES |= _set("""git github gitlab jira confluence notion slack gmail drive docker kubectl wikipedia arxiv memory
    calendar knowledge base task todo issue ticket user customer product project document tab word health inventory""")
_READABLE = FILES | _set("url urls page webpage website document image")
# These read some things and change others: `open_file` reads, and `open_account` does not.
_READ_ONLY_OF = {
    "open": _READABLE | _set("link tab nodes"),
    "load": _READABLE | _set("memory skill dataset"),
    "convert": _set("time timezone date currency unit units temperature"),
    "verify": _set("signature checksum hash"),
}
_PARTICLES = _set("in out off")  # `check_in` is another verb than `check`
# Actions that are hardly ever the name of a thing, so they count wherever they stand.
_ALWAYS_ACTIONS = _set("""create delete remove replace modify overwrite append upsert rename destroy erase wipe purge
    truncate reset rebuild reindex unsubscribe approve reject dismiss revoke disable enable""")
_ACTIONS = (VERBS.keys() - _READS) | _ALWAYS_ACTIONS
_ACTIONS |= _set("""abort accept ack acknowledge activate archive attach ban block build claim clean clone complete
    confirm deactivate decline deploy detach discard empty evict expire fix flag flush follow generate hide import
    increment init install invalidate join kill leave lock migrate mute new pause pin prune record refresh release
    reload reopen reorder repair resolve restart restore resume retry revert rotate sign snooze star start
    stop subscribe suspend sync tag terminate toggle track trigger watch""")


@lru_cache(maxsize=1024)
def names_a_read(tool: str) -> bool:
    words = words_in(tool.rpartition("__")[2] or tool)  # without an MCP server's prefix
    if words[:1] in (["run"], ["execute"], ["exec"]) and words[-1] in QUERIES:  # its SQL is judged as a value
        words[0] = "get"
    at = next((at for at, word in enumerate(words) if word in _READS), None)
    if at is None:
        return False
    before, verb, after = words[:at], words[at], words[at + 1 :]
    if "as" in before or any(map(_is_action, before)) or _has_second_action(after):
        return False
    if before and verb in _ALSO_NOUNS and not _is_verb_here(tool, before, verb, after):
        return False
    if verb in _READ_ONLY_OF and after and after[-1] not in _READ_ONLY_OF[verb]:
        return False
    if verb == "list" and after[1:2] in (["for"], ["on"]) and not _is_plural(after[0]):  # one item is listed for sale
        return False
    return not (verb == "check" and _PARTICLES.intersection(after[:1] + after[-1:]))


def _is_action(word: str) -> bool:
    return word in _ACTIONS or (word.startswith("un") and word[2:] in _ACTIONS)


def _has_second_action(after: list[str]) -> bool:
    """A conjunction may join two reads or two kinds of thing. Any other word after it is taken for an action."""
    joined = [word for at, word in enumerate(after) if at and after[at - 1] in CONJUNCTIONS]
    is_unknown = any(word not in _READS and not _is_plural(word) for word in joined)
    return is_unknown or not _ALWAYS_ACTIONS.isdisjoint(after)


def _is_verb_here(tool: str, before: list[str], verb: str, after: list[str]) -> bool:
    """It is, in `drafts.list`, `postgres_query`, `pods_list` and `stripe_list_charges`."""
    is_method = re.search(rf"(?i)[./:]{verb}", tool)
    return bool(is_method) or before[-1] in _NAMESPACES or any(map(_is_plural, [before[-1], *after]))


def _is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith("ss")
