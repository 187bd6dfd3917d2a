"""A small transformer that rescores what the injection scorer suspects. Its runtime is imported on first use."""

from interlock_core import Detector, detectors_in, hookimpl

from . import rescoring

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(rescoring)
