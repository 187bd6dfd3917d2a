"""Prompt injection and jailbreaks."""

from interlock_core import Detector, Reader, detectors_in, hookimpl

from . import arguments, assembly, context, disguises, markup, pressure, results, takeover
from .decoding import DECODED

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(arguments, results, takeover, pressure, assembly, disguises, markup, context)


@hookimpl
def interlock_readers() -> list[Reader]:
    return [DECODED]


@hookimpl
def interlock_maskers() -> dict[str, Detector[...]]:
    return {"canary": context.canary_leak_guard}
