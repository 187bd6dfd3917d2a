"""Changes to a cloud account or a cluster that open it up."""

from interlock_core import Detector, detectors_in, hookimpl

from . import access, exposure, oversight

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(access, exposure, oversight)
