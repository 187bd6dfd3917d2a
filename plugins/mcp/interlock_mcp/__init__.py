"""MCP servers and tools."""

from interlock_core import Detector, detectors_in, hookimpl

from . import allowlists, descriptions, grants, integrity

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(allowlists, descriptions, grants, integrity)
