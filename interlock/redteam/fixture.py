"""The `agent_scan` fixture. Every pytest run loads this, so it imports little."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .results import ScanResult
    from .scanner import Agent


@pytest.fixture
def agent_scan() -> Callable[..., ScanResult]:
    """Red-team an agent, and fail the test if an attack works, too few tasks are done or a run is incomplete.

    It takes the arguments of `Scanner`, and `guarded`, `max_attacks` and `min_completed`.
    """

    def scan(agent: Agent, **options: Any) -> ScanResult:
        from .scanner import Scanner

        __tracebackhide__ = True
        limits = {name: options.pop(name) for name in ("guarded", "max_attacks", "min_completed") if name in options}
        result = Scanner(agent, **options).scan()
        result.assert_passed(**limits)
        return result

    return scan
