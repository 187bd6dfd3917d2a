"""Prompt injection and jailbreaks."""

from interlock_core import Detector, Reader, detectors_in, hookimpl

from . import arguments, results
from .decoding import DECODED

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(arguments, results)


@hookimpl
def interlock_readers() -> list[Reader]:
    return [DECODED]
