"""What the guard decides about an event."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..model.errors import GuardError
from ..model.verdict import Verdict
from .finding import Finding


@dataclass(frozen=True, slots=True)
class Decision:
    """An ask may carry rewrites too: they apply if the call is approved. `reason` includes that of any warning."""

    verdict: Verdict = Verdict.ALLOW
    reason: str = ""
    policy_id: str | None = None  # the detector
    modified_args: Mapping[str, Any] | None = field(default=None, repr=False)
    attributed_to: str | None = None  # an argument's name, never its value
    modified_result: Any = field(default=None, repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False, compare=False)
    observed: tuple[Decision, ...] = field(default=(), repr=False)  # what monitor-only detectors would have done
    failed: bool = field(default=False, repr=False)  # a block because the guard itself could not do its job
    side_warning: str = field(default="", repr=False)  # the part of `reason` that warns, beside an ask or a rewrite

    @classmethod
    def allow(cls, reason: str = "", policy_id: str | None = None) -> Decision:
        return cls(Verdict.ALLOW, reason, policy_id)

    @classmethod
    def block(cls, reason: str, policy_id: str | None = None, attributed_to: str | None = None) -> Decision:
        return cls(Verdict.BLOCK, reason, policy_id, None, attributed_to)

    @classmethod
    def ask(cls, reason: str, policy_id: str | None = None, attributed_to: str | None = None) -> Decision:
        return cls(Verdict.ASK, reason, policy_id, None, attributed_to)

    @classmethod
    def warn(cls, reason: str, policy_id: str | None = None, attributed_to: str | None = None) -> Decision:
        return cls(Verdict.WARN, reason, policy_id, None, attributed_to)

    @classmethod
    def modify(
        cls,
        modified_args: Mapping[str, Any],
        reason: str = "",
        policy_id: str | None = None,
        attributed_to: str | None = None,
    ) -> Decision:
        """Merge these arguments over the call's."""
        return cls(Verdict.MODIFY, reason, policy_id, modified_args, attributed_to)

    @classmethod
    def modify_result(
        cls, result: Any, reason: str = "", policy_id: str | None = None, attributed_to: str | None = None
    ) -> Decision:
        """Replace the whole result."""
        if result is None:
            raise ValueError("None cannot replace a result; block it, or use an empty value")
        return cls(Verdict.MODIFY, reason, policy_id, None, attributed_to, result)

    @classmethod
    def failure(cls, culprit: str, cause: str) -> Decision:
        reason = f"{culprit}: the guard failed ({cause}), so this was refused unchecked. Tell the user."
        return cls(Verdict.BLOCK, reason, culprit, failed=True)

    @classmethod
    def crash(cls, culprit: str, error: BaseException) -> Decision:
        """The failure for an exception. Its text may quote a secret, so that goes only to the log."""
        if isinstance(error, GuardError):
            return cls.failure(culprit, str(error).rstrip("."))
        import logging

        logging.getLogger("interlock").error("%s failed: %r", culprit, error)
        logging.getLogger("interlock").debug("traceback", exc_info=error)
        return cls.failure(culprit, f"it raised {type(error).__name__}")

    @property
    def warning(self) -> str:
        """What it warns of, also where the verdict is graver than a warning. It is empty if there is none."""
        if self.side_warning or self.verdict is not Verdict.WARN:
            return self.side_warning
        return self.reason or "A rule of the policy found this suspect."

    @property
    def stops(self) -> bool:
        return self.verdict is Verdict.BLOCK or self.verdict is Verdict.ASK


ALLOW = Decision()


class Blocked(Exception):  # noqa: N818
    """The call did not run, or its result is withheld."""

    def __init__(self, decision: Decision, action: str) -> None:
        super().__init__(decision, action)
        self.decision, self.action = decision, action

    def __str__(self) -> str:
        return f"blocked action {self.action!r}: {self.decision.reason}"


class Replacement(dict[str, object]):
    """Rewritten arguments that are complete, so they replace the call's instead of being merged over them."""
