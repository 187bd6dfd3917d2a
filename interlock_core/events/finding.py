"""What a detector found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ..arguments.rewriting import apply_edits
from ..model.roles import PATHS, Role
from ..model.verdict import Verdict
from ..state.origins import Source
from .value import Value


@dataclass(slots=True)
class Finding:
    """`detail` goes into the reason, which the model reads: it must never hold a secret or a whole injected text."""

    detail: str
    value: Value | None = None
    span: tuple[int, int] | None = None  # in value.text; all of it by default
    _: KW_ONLY
    code: str = ""  # a stable name for this kind of finding. Other packs go by it, never by `detail`
    score: float | None = None  # from a detector that weighs text
    mask: str | None = None  # what replaces the span when the verdict is to rewrite
    verdict: Verdict | None = None  # where this finding is graver or milder than the detector's usual
    path: str | None = None  # what an exception by path or host is compared with
    host: str | None = None
    target: str | None = field(default=None, repr=False)  # what an approver may trust for the rest of the span
    origin: Source | None = field(default=None, repr=False)  # what was read that led to this
    sentence: bool = field(default=False, repr=False)  # the reason opens with `detail`, and names the detector later
    detector: str = ""  # set by the engine

    def __post_init__(self) -> None:
        if self.path is None and self.value is not None and self.value.role in PATHS:
            self.path = self.value.text

    @property
    def text(self) -> str | None:
        """What the finding is about: its target, or else the characters that it covers."""
        if self.target is not None or self.value is None:
            return self.target
        text = self.value.text
        if self.span is None or self.value.role is Role.PROGRAM:
            return text
        start, end = self.span
        if self.value.role is Role.SQL and self.verdict is not Verdict.MODIFY:  # the statement that holds them
            return f"{text[:end][text.rfind(';', 0, start) + 1 :]}{text[end:].partition(';')[0]}".strip()
        return text[start:end]

    @property
    def place(self) -> tuple[Value, int, int]:
        """The value as the event holds it, and the characters of it that this finding covers."""
        if (value := self.value) is None:
            raise ValueError("a finding about the whole event has no place in it")
        start, end = self.span or (0, len(value.text))
        while (source := value.source) is not None:
            start, end = value.in_source(start, end)
            value = source
        return value, start, end


def rewrite(subject: Any, findings: Iterable[Finding]) -> Any:
    """A copy of an event's arguments or result, with each finding's mask in place of what it found."""
    places = ((finding.place, finding.mask or "") for finding in findings)
    return apply_edits(subject, ((value.trail, (start, end, mask)) for (value, start, end), mask in places))
