"""Classic injection in arguments."""

from interlock_core import Detector, detectors_in, hookimpl

from . import (
    documents,
    downloads,
    locations,
    mass_assignment,
    nosql,
    output,
    payloads,
    protocols,
    shell_injection,
    sql_injection,
    sql_statements,
)

CONTRACT = 1


@hookimpl
def interlock_detectors() -> list[Detector[...]]:
    return detectors_in(
        sql_injection,
        sql_statements,
        nosql,
        mass_assignment,
        locations,
        shell_injection,
        protocols,
        documents,
        payloads,
        output,
        downloads,
    )
