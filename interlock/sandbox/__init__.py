"""Confinement for the programs that no argument check can vet. It needs Linux."""

from .errors import IsolationUnavailable, OutputLimitExceeded
from .profile import SandboxProfile, compile_profile
from .runner import Sandbox, SandboxResult, available_backends

__all__ = [
    "IsolationUnavailable",
    "OutputLimitExceeded",
    "Sandbox",
    "SandboxProfile",
    "SandboxResult",
    "available_backends",
    "compile_profile",
]
