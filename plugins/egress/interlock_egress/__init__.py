"""Data leaving the system."""

from interlock_core import Detector, detectors_in, hookimpl

from . import images, network, rates, sensitive_paths, volume

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(network, rates, sensitive_paths, volume, images)
