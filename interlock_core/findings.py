"""What a detector found, and the narrow exceptions that let a finding pass."""

from __future__ import annotations

import posixpath
from dataclasses import KW_ONLY, dataclass, field
from fnmatch import fnmatchcase

from .decisions import Verdict
from .events import Event
from .origins import Source
from .roles import PATHS
from .value import Value


@dataclass(slots=True)
class Finding:
    """`detail` goes into the reason, which the model reads: it must never hold a secret or a whole injected text."""

    detail: str
    value: Value | None = None
    span: tuple[int, int] | None = None  # in value.text; all of it by default
    _: KW_ONLY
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
    def place(self) -> tuple[Value, int, int]:
        """The value as the event holds it, and the characters of it that this finding covers."""
        if (value := self.value) is None:
            raise ValueError("a finding about the whole event has no place in it")
        start, end = self.span or (0, len(value.text))
        while (source := value.source) is not None:
            start, end = value.in_source(start, end)
            value = source
        return value, start, end


@dataclass(frozen=True, slots=True)
class Exemption:
    """Lets a finding pass when every field that is given matches. Each is a glob."""

    tool: str | None = None
    argument: str | None = None
    path: str | None = None
    host: str | None = None
    value: str | None = None  # for a shell command: the one program that the finding is about, with its arguments

    def covers(self, event: Event, finding: Finding) -> bool:
        keys = finding.value.keys if finding.value else []
        return (
            _matches(event.action, self.tool)
            and (_matches(".".join(keys), self.argument) or any(_matches(key, self.argument) for key in keys[:1]))
            and _matches(finding.value.text if finding.value else None, self.value)
            and _matches(_tidy(finding.path), _tidy(self.path))
            and _matches(finding.host and finding.host.lower(), self.host and self.host.lower())
        )


def _matches(text: str | None, glob: str | None) -> bool:
    if glob is None or text is None:
        return glob is None
    # A wildcard never stands for a step upward, or "../shared/*" would cover "../shared/../../etc".
    return fnmatchcase(text, glob) and text.split("/").count("..") == glob.split("/").count("..")


def _tidy(path: str | None) -> str | None:
    return path and posixpath.normpath(posixpath.expanduser(path.replace("\\", "/")))
