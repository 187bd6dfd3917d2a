"""Where events and their targets come from."""

from interlock_core import Detector, detectors_in, hookimpl

from . import origins, stamps

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(origins, stamps)
