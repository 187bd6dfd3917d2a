"""Combine the decisions of several rules into one."""

from __future__ import annotations

from dataclasses import replace

from ..events.decision import ALLOW, Decision, Replacement
from ..events.event import Event
from ..model.verdict import Verdict


def rewritten(event: Event, decision: Decision) -> Event:
    """The event that later rules see: the same one, unless the decision changes it."""
    changes, result = decision.modified_args, decision.modified_result
    if changes is None and result is None:
        return event
    if event.phase == "result":
        if result is None:
            raise TypeError("a rule for results must use Decision.modify_result")
        return replace(event, result=result)
    if changes is None:
        raise TypeError("a rule for calls must use Decision.modify")
    return replace(event, args=changes if isinstance(changes, Replacement) else {**event.args, **changes})


def combined(decisions: list[Decision], original: Event, final: Event) -> Decision:
    """A block wins; then an ask, which keeps the rewrites for when it is approved; then a rewrite; then a warning."""
    observed = tuple(seen for decision in decisions for seen in decision.observed)
    if len(decisions) == 1 and decisions[0].findings:  # one detector's decision is already complete
        return decisions[0]
    if decisions[-1].verdict is Verdict.BLOCK:
        return replace(decisions[-1], observed=observed) if observed else decisions[-1]
    acting = [d for verdict in (Verdict.ASK, Verdict.MODIFY, Verdict.WARN) for d in decisions if d.verdict is verdict]
    if not acting:
        return Decision(observed=observed) if observed else ALLOW
    return replace(
        acting[0],
        reason=" ".join(decision.reason for decision in acting if decision.reason),
        modified_args=None if final.args is original.args else Replacement(final.args),
        modified_result=None if final.result is original.result else final.result,
        findings=tuple(finding for decision in acting for finding in decision.findings),
        observed=observed,
        side_warning=" ".join(decision.warning for decision in acting if decision.warning),
    )
