"""What a project installs, publishes and runs automatically."""

from interlock_core import Detector, detectors_in, hookimpl

from . import pipelines, publishing, sources

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(pipelines, publishing, sources)
