"""What the log says about a decision."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from interlock_core import Decision, Event, Role, UncheckableError, fingerprint, values, without_secrets
from interlock_core.plugins.registry import using

from ..control.keyring import Keyring

_MOST_CHARACTERS = 1000  # of any one text
_LABELS = ("origin", "sequence", "hmac", "error")  # others may hold anything


def describer(keyring: Keyring) -> Callable[[Event, Decision], dict[str, Any]]:
    key = keyring.sealer("arguments")(b"")

    @lru_cache(maxsize=4096)
    def safe(text: str) -> str:
        return without_secrets(text, keyring.reference)[:_MOST_CHARACTERS]

    def outcome(event: Event, decision: Decision) -> dict[str, Any]:
        said: dict[str, Any] = {"verdict": decision.verdict.word}
        if decision.policy_id or decision.reason:
            said |= {"detector": decision.policy_id, "argument": decision.attributed_to}
            said |= {"reason": _without_arguments(decision.reason, event), "failed": decision.failed}
        return {name: safe(str(item)) if item is not True else item for name, item in said.items() if item}

    def describe(event: Event, decision: Decision) -> dict[str, Any]:
        entry = {
            "phase": event.phase,
            "tool": safe(str(event.action)),
            "principal": event.principal and safe(str(event.principal)),
            "span": safe(event.span.label) if event.span else None,
            "digest": _digest(event, decision, key),
            **outcome(event, decision),
        }
        if labels := {name: safe(str(event.labels[name])) for name in _LABELS if name in event.labels}:
            entry["labels"] = labels
        if decision.observed:
            entry["observed"] = [outcome(event, seen) for seen in decision.observed]
        return entry

    def describe_under_policy(event: Event, decision: Decision) -> dict[str, Any]:
        with using(event.setup.registry):
            return describe(event, decision)

    return describe_under_policy


def _digest(event: Event, decision: Decision, key: bytes) -> str | None:
    """Keyed, so that it shows which calls were the same and cannot be used to guess at one."""
    if any(each.policy_id == "unchecked" for each in (decision, *decision.observed)):
        return None
    try:
        return fingerprint(event.subject, key)[:32]
    except (UncheckableError, RecursionError):
        return None


def _without_arguments(reason: str, event: Event) -> str:
    """A reason may quote the path, host or recipient that it is about. The log keeps only the sentence around it."""
    reason = re.sub(r"""(?<!\w)(?:'[^']*'|"[^"]*")(?!\w)""", "'…'", reason)
    try:
        texts = [value.text.lower() for value in values(event) if value.role is not Role.KEY]
    except UncheckableError:
        return reason
    for text in texts:
        if 8 <= len(text) <= len(reason):
            reason = re.sub(re.escape(text), "…", reason, flags=re.IGNORECASE)

    def kept(word: re.Match[str]) -> str:
        is_data = not word[0].replace("_", "").replace("-", "").isalpha()
        return "…" if is_data and any(word[0].lower() in text for text in texts) else word[0]

    return re.sub(r"[\w~/\\.][\w~/\\.@:%+=-]{3,}\w", kept, reason)
