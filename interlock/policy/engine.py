"""`interlock.PolicyEngine`: the core's engine, with what a host adds to a policy."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import interlock_core
from interlock_core import AnyRule
from interlock_core.plugins.registry import active_registry
from interlock_core.rules.rule import may_rewrite_results

from .controls import OperatorControls
from .placeholders import placeholder_rule

BUILT_IN = "built-in"
_FAST = "fast"  # our pack that offers a matcher only where the extra [fast] is installed, which is how users choose it


class PolicyEngine(interlock_core.PolicyEngine):
    """Runs rules on events. Takes `tools=`, `max_bytes=`, `max_depth=`, `hooks=`, `matcher=` and `store=`."""

    controls: OperatorControls | None = None  # how calls under this policy are approved, recorded and halted
    files: tuple[str, ...] = ()  # the policy files that it was made from

    def __init__(self, rules: Iterable[AnyRule] | None = None, *, matcher: str | None = None, **options: Any) -> None:
        if matcher is None:
            fast = (options.get("registry") or active_registry()).pack(_FAST)
            matcher = _FAST if fast and fast.matcher else None
        super().__init__(rules, matcher=None if matcher == BUILT_IN else matcher, **options)

    def _rules_of(self, phase: str) -> list[AnyRule]:
        rules = super()._rules_of(phase)
        if phase == "call" and (rewriters := [*filter(may_rewrite_results, self.rules)]):
            return [placeholder_rule([getattr(rule, "mask", "") for rule in rewriters]), *rules]
        return rules
