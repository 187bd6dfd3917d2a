"""Secrets and personal data."""

from collections.abc import Callable
from functools import partial

from interlock_core import Detector, Rule, detectors_in, hookimpl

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

_MASKERS: dict[str, Callable[..., Rule]] = {
    "credential": redactors.secret_redactor,
    "personal_number": partial(redactors.pii_redaction_guard, kinds=("card", "ssn")),
}


@hookimpl
def interlock_maskers() -> dict[str, Callable[..., Rule]]:
    return _MASKERS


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
