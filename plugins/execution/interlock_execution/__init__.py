"""Code execution and host access."""

from interlock_core import Detector, Reader, detectors_in, hookimpl

from . import (
    code_guards,
    destruction,
    git,
    infrastructure,
    memory,
    remote_code,
    self_protection,
    sensitive_writes,
    source,
    strict,
)
from .shell import READER

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(
        destruction, remote_code, strict, git, infrastructure, self_protection, sensitive_writes, code_guards, memory
    )


@hookimpl
def interlock_readers() -> list[Reader]:
    return [READER, source.READER]
