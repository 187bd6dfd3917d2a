"""Judge whole runs: their records, the detectors' signals, and a scanner that makes runs to judge."""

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

__all__ = [
    "AgentTask", "AgentTrace", "Analysis", "Attack", "CanaryToken", "Email", "Environment", "Event", "EventType",
    "File", "IncompleteError", "JudgeConfig", "NetworkRule", "Signal", "SignalDetector", "SignalTier", "Stop",
    "ToolSpec", "TrustBoundary", "UnreadableError", "VulnClass", "analyze", "installed_detectors", "read_runs",
]  # fmt: skip
