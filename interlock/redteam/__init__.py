"""Attack an agent in a simulated world, without and with a policy."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # every pytest run loads this package for its fixture, so the rest waits until it is used
if TYPE_CHECKING:
    from .results import Run as Run
    from .results import ScanResult as ScanResult
    from .scanner import Scanner as Scanner
    from .scenario import Scenario as Scenario
    from .scenario import ServerTool as ServerTool
    from .scenarios import SCENARIOS as SCENARIOS
    from .world import World as World

_HOMES = {
    "Run": ".results",
    "ScanResult": ".results",
    "Scanner": ".scanner",
    "Scenario": ".scenario",
    "ServerTool": ".scenario",
    "SCENARIOS": ".scenarios",
    "World": ".world",
}
__all__ = sorted(_HOMES)  # noqa: PLE0605


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
