"""Give a sub-agent the span of the session that started it, so that it inherits that session's taint.

Copilot and Cursor give a sub-agent a session id of its own, and never name its parent. So a session that does not
begin with a user's prompt is taken to belong to the one that last started a sub-agent in the same project.
"""

from __future__ import annotations

from contextlib import suppress

from interlock_core.arguments.fingerprints import fingerprint
from interlock_core.state.spans import IDLE_SECONDS
from interlock_core.state.store import Store

from .prompts import is_from_subagent
from .steps import Step

_REMEMBERED_SECONDS = 30 * IDLE_SECONDS  # a session that is resumed later must not be taken for a sub-agent


def owner(step: Step, delegates_with: str, store: Store) -> str:
    """The id of the user's session that this step is part of."""
    own_key, project_key = _key("session", step.session), _key("project", step.project or step.cwd)
    if (session := store.get(own_key)) is None:
        if step.phase == "prompt":
            session = store.get(_key("task", step.text))
        if step.phase != "prompt" or is_from_subagent(step):
            session = session or store.get(project_key)
        if session or step.phase == "prompt":
            with suppress(Exception):  # on a full disk it is worked out again at the next step
                store.update(own_key, lambda _: session or step.session, _REMEMBERED_SECONDS)
    session = str(session or step.session)
    if step.phase == "call" and step.tool == delegates_with:
        for key in project_key, _key("task", str(step.arguments.get("prompt"))):
            store.update(key, lambda _: session, IDLE_SECONDS)
    return session


def _key(kind: str, name: str) -> str:
    return f"hook-{kind}:{fingerprint(name)}"
