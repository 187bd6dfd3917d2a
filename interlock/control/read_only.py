"""Which calls the mode `read_only` lets through."""

from __future__ import annotations

import re

from interlock_core import ACTS, CHANGES, VERBS, Effect, Event, Role, UncheckableError, Value, find, values
from interlock_core.arguments.vocabulary import OPERATION_KEYS

from .reading_names import names_a_read

_SAFE_METHODS = ("get", "head", "options")


def only_reads(event: Event) -> bool:
    """A tool that is not known to read counts as changing things, and so does every command."""
    profile = event.profile
    operations = [str(event.args[key]).lower() for key in OPERATION_KEYS if key in event.args]
    effects = {VERBS.get(operation) for operation in operations}
    views = profile.has_operations and profile.edits_files and effects == {Effect.READS}  # an editor's "view"
    if effects & CHANGES or not (views or profile.replies or _is_reader(event)):
        return False
    try:
        return not any(_changes(value) for value in values(event) if not (views and value.key in OPERATION_KEYS))
    except UncheckableError:
        return False


def _is_reader(event: Event) -> bool:
    is_declared = any(tool and tool.effects for tool in (event.tool, event.setup.declaration(event.action)))
    return not event.effects & CHANGES and (is_declared or names_a_read(event.action))


def _changes(value: Value) -> bool:
    if value.role is Role.SQL:
        return bool(find("sql_statement", value.text, Role.SQL, during=value.event, read_only=True))
    if value.role is not Role.KEY and re.fullmatch(r"(?i)(?:http_?)?method", value.key):
        return value.text.lower() not in _SAFE_METHODS
    if re.match(r"\s*mutation\b[^{]{0,200}\{", value.text):  # GraphQL
        return True
    return value.role in ACTS and value.role is not Role.URL
