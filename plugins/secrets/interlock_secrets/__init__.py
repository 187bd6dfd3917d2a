"""Secrets and personal data."""

from interlock_core import Detector, detectors_in, hookimpl

from . import environment, git_credentials, redactors

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(redactors, environment, git_credentials)
