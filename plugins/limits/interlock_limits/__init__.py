"""Budgets, rate limits, loops and tool lists."""

from interlock_core import Detector, detectors_in, hookimpl

from . import budgets, logins, loops, sequences, sizes, tool_lists

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(budgets, logins, loops, sequences, sizes, tool_lists)
