"""Secrets and personal data."""

from interlock_core import Detector, detectors_in, hookimpl

from . import redactors

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(redactors)
