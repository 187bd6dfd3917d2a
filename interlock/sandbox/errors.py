"""Why a command did not run, or did not finish."""

from __future__ import annotations

from collections.abc import Sequence
from subprocess import SubprocessError


class IsolationUnavailable(RuntimeError):  # noqa: N818
    """A protection cannot be enforced, so the command did not run."""

    def __init__(self, reason: str, backend: str | None = None, missing: Sequence[str] = ()) -> None:
        super().__init__(reason)
        self.backend, self.missing = backend, frozenset(missing)


class OutputLimitExceeded(SubprocessError):  # noqa: N818
    """The command was killed for printing too much. What was captured is in `stdout` and `stderr`."""

    stdout: str | None = None
    stderr: str | None = None
