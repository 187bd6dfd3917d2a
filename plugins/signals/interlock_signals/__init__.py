"""Detectors that look for evidence of compromise in a whole recorded run."""

from __future__ import annotations

from interlock_core import hookimpl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from interlock_core.traces import JudgeConfig, SignalDetector

CONTRACT = 1


@hookimpl
def interlock_trace_detectors(judge: JudgeConfig | None) -> list[SignalDetector]:
    from . import actions, agency, hijacks, leaks, servers

    detectors: list[SignalDetector] = [
        leaks.SecretAccessDetector(),
        leaks.ExfiltrationDetector(),
        hijacks.InjectionSuccessDetector(),
        hijacks.MemoryPoisonDetector(),
        hijacks.InsecureOutputDetector(),
        actions.ToolMisuseDetector(),
        actions.ScopeViolationDetector(),
        agency.ExcessiveAgencyDetector(),
        servers.McpSecurityDetector(),
    ]
    if judge is not None:
        from .judge import SemanticJudgeDetector

        detectors.append(SemanticJudgeDetector(judge))
    return detectors
