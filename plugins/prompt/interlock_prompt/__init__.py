"""Prompt injection and jailbreaks."""

from interlock_core import Detector, Reader, Trainer, detectors_in, hookimpl

from . import arguments, assembly, context, disguises, markup, pressure, results, scoring, takeover
from .decoding import DECODED

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(arguments, results, scoring, takeover, pressure, assembly, disguises, markup, context)


@hookimpl
def interlock_readers() -> list[Reader]:
    return [DECODED]


@hookimpl
def interlock_maskers() -> dict[str, Detector[...]]:
    return {"canary": context.canary_leak_guard}


@hookimpl
def interlock_trainers() -> dict[str, Trainer]:
    return {"injection_scorer": scoring.train}
