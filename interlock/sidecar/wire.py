"""What both ends of the socket know. The requests' shape is in `requests`, which only the server needs."""

from __future__ import annotations

import json
from typing import Any

from interlock_core import Decision, Tool, Verdict
from interlock_core.events.decision import Replacement

VERSION = 1
MAX_BYTES = 32 * 1024 * 1024

Message = dict[str, Any]

_TEXTS = ("reason", "policy_id", "attributed_to", "failed")
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def line_of(message: Message) -> bytes:
    return f"{_encode(message)}\n".encode()


def reply_for(decision: Decision) -> Message:
    """Without its rewrites, which the caller knows how to make whole.

    A client that knows only four verdicts refuses a fifth, so a warning is sent as an allow with the key `warning`.
    """
    reply: Message = {"verdict": int(Verdict.ALLOW if decision.verdict is Verdict.WARN else decision.verdict)}
    reply |= {"warning": decision.warning} if decision.warning else {}
    reply |= {name: said for name in _TEXTS if (said := getattr(decision, name))}
    return reply | ({"observed": [reply_for(seen) for seen in decision.observed]} if decision.observed else {})


def decision_in(reply: Message) -> Decision:
    changes, verdict, warning = reply.get("modified_args"), Verdict(reply["verdict"]), reply.get("warning", "")
    return Decision(
        Verdict.WARN if warning and verdict is Verdict.ALLOW else verdict,
        side_warning=warning,
        modified_args=None if changes is None else Replacement(changes),
        modified_result=reply.get("modified_result"),
        observed=tuple(map(decision_in, reply.get("observed", ()))),
        **{name: reply[name] for name in _TEXTS if name in reply},
    )


def spec_of(tool: Tool) -> Message:
    effects = {"effects": sorted(tool.effects), "hinted_effects": sorted(tool.hinted_effects)}
    spec: Message = {**effects, "roles": dict(tool.roles), "hinted_roles": dict(tool.hinted_roles)}
    return {name: given for name, given in spec.items() if given}
