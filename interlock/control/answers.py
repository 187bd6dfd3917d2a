"""What an approver may answer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from enum import Enum
from typing import Literal

from interlock_core import Decision, Event


class _Trust(Enum):
    TRUST = "trust"


TRUST = _Trust.TRUST  # approves the call, and lets its targets pass for the rest of the span
Answer = bool | Literal[_Trust.TRUST]
Approver = Callable[[Event, Decision], Answer | Awaitable[Answer]]
