"""What the guard can answer."""

from enum import IntEnum


class Verdict(IntEnum):
    ALLOW = 0
    BLOCK = 1
    MODIFY = 2
    ASK = 3
    WARN = 4  # the event goes ahead unchanged, and the model is told to be wary of it

    @property
    def word(self) -> str:
        """The name that policy files and the command line use."""
        return "rewrite" if self is Verdict.MODIFY else self.name.lower()
