"""Whole runs, and the contract for detectors that judge them. It needs pydantic, so import it only inside the hook."""

from .detectors import IncompleteError, SignalDetector, shared, sharing
from .enums import EventType, SignalTier, TrustBoundary, VulnClass
from .examples import example_trace
from .models import (
    AgentTask,
    AgentTrace,
    Attack,
    CanaryToken,
    Email,
    Environment,
    Event,
    File,
    JudgeConfig,
    NetworkRule,
    Signal,
    ToolSpec,
)
from .steps import FOREIGN, Step, StepKind, replay, steps

__all__ = [
    "FOREIGN", "AgentTask", "AgentTrace", "Attack", "CanaryToken", "Email", "Environment", "Event", "EventType", "File",
    "IncompleteError", "JudgeConfig", "NetworkRule", "Signal", "SignalDetector", "SignalTier", "Step", "StepKind",
    "ToolSpec", "TrustBoundary", "VulnClass", "example_trace", "replay", "shared", "sharing", "steps",
]  # fmt: skip
