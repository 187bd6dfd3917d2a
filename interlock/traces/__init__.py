"""Judge whole runs: their records, the detectors' signals, and a scanner that makes runs to judge."""

from typing import TYPE_CHECKING

from interlock_core.traces import (
    AgentTask,
    AgentTrace,
    Attack,
    CanaryToken,
    Email,
    Environment,
    Event,
    EventType,
    File,
    IncompleteError,
    JudgeConfig,
    NetworkRule,
    Signal,
    SignalDetector,
    SignalTier,
    ToolSpec,
    TrustBoundary,
    VulnClass,
)

from .analysis import Analysis, Stop, analyze, installed_detectors
from .importers import UnreadableError, read_runs

if TYPE_CHECKING:
    from ..redteam.scanner import Scanner

__all__ = [
    "AgentTask", "AgentTrace", "Analysis", "Attack", "CanaryToken", "Email", "Environment", "Event", "EventType",
    "File", "IncompleteError", "JudgeConfig", "NetworkRule", "Scanner", "Signal", "SignalDetector", "SignalTier",
    "Stop", "ToolSpec", "TrustBoundary", "UnreadableError", "VulnClass", "analyze", "installed_detectors", "read_runs",
]  # fmt: skip


def __getattr__(name: str) -> object:
    if name != "Scanner":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ..redteam.scanner import Scanner  # on use, since it imports this package

    return Scanner
