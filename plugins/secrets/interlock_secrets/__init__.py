"""Secrets and personal data."""

from interlock_core import Detector, detectors_in, hookimpl

from . import (
    credential_redactors,
    egress,
    entropy,
    environment,
    git_credentials,
    internal_names,
    personal_redactors,
    redactors,
)

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(
        redactors,
        credential_redactors,
        personal_redactors,
        internal_names,
        egress,
        entropy,
        environment,
        git_credentials,
    )
