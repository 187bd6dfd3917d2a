"""What the names of an argument's fields say about it."""

import re
from collections.abc import Iterable

from interlock_core import PATHS, Role, Value, words_in

# What a tool takes as data, rather than to run or to save as a file.
DATA = PATHS | {Role.OTHER, Role.CONTENT, Role.RECIPIENT, Role.URL}

_FREE_TEXT = frozenset(
    {"body", "text", "content", "message", "description", "comment", "note", "notes", "summary", "prompt", "code"}
)
_FILTERS = frozenset(
    {"filter", "filters", "query", "q", "where", "match", "pipeline", "selector", "criteria", "condition", "conditions"}
)


def field_words(key: str) -> list[str]:
    """The words of a field's own name: `user[isAdmin]` and `user.is_admin` both give is, admin."""
    names = [name for name in re.split(r"[][./]", key[-200:]) if name and not name.isdigit()] or [""]
    return words_in(names[-1])


def in_filter(keys: Iterable[str]) -> bool:
    """Whether the fields under these keys choose records, rather than hold a record's values."""
    return any(_FILTERS.intersection(field_words(key)) for key in keys)


def is_free_text(value: Value) -> bool:
    """Whether this is a message or a document, where people quote commands and protocols all day."""
    return value.role is not Role.URL and not _FREE_TEXT.isdisjoint(field_words(value.key)[-1:])
