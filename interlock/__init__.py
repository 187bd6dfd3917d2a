"""Interlock: a guard between an AI agent and its tools."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False  # importing typing would cost more than the rest of this module
if TYPE_CHECKING:
    from interlock_core import Blocked as Blocked
    from interlock_core import Decision as Decision
    from interlock_core import Event as Event
    from interlock_core import PolicyError as PolicyError
    from interlock_core import Span as Span
    from interlock_core import Tool as Tool
    from interlock_core import Verdict as Verdict

    from .control.answers import TRUST as TRUST
    from .integrations.langchain import guard_langchain_tools as guard_langchain_tools
    from .integrations.mcp_session import guard_mcp_session as guard_mcp_session
    from .policy import load_policy as load_policy
    from .policy import preset as preset
    from .policy.engine import PolicyEngine as PolicyEngine
    from .policy.scoping import as_action as as_action
    from .policy.scoping import only_for as only_for
    from .runtime.decorators import guard as guard
    from .runtime.decorators import monitor as monitor
    from .runtime.enforce import enforce_tool_call as enforce_tool_call
    from .runtime.enforce import enforce_tool_call_async as enforce_tool_call_async
    from .runtime.enforce import enforce_tool_listing as enforce_tool_listing
    from .runtime.enforce import enforce_tool_listing_async as enforce_tool_listing_async
    from .runtime.enforce import enforce_tool_result as enforce_tool_result
    from .runtime.enforce import enforce_tool_result_async as enforce_tool_result_async
    from .runtime.installation import install as install
    from .runtime.notices import notices as notices
    from .runtime.span import span as span
    from .sandbox import IsolationUnavailable as IsolationUnavailable
    from .sandbox import OutputLimitExceeded as OutputLimitExceeded
    from .sandbox import Sandbox as Sandbox
    from .sandbox import SandboxProfile as SandboxProfile
    from .sandbox import SandboxResult as SandboxResult
    from .sandbox import available_backends as available_backends
    from .sandbox import compile_profile as compile_profile

__version__ = "0.3.0"

_EXPORTS = {
    "interlock_core": "Blocked Decision Event PolicyError Span Tool Verdict",
    ".control.answers": "TRUST",
    ".integrations.langchain": "guard_langchain_tools",
    ".integrations.mcp_session": "guard_mcp_session",
    ".policy": "load_policy preset",
    ".policy.engine": "PolicyEngine",
    ".policy.scoping": "as_action only_for",
    ".runtime.decorators": "guard monitor",
    ".runtime.enforce": """enforce_tool_call enforce_tool_call_async enforce_tool_listing enforce_tool_listing_async
        enforce_tool_result enforce_tool_result_async""",
    ".runtime.installation": "install",
    ".runtime.notices": "notices",
    ".runtime.span": "span",
    ".sandbox": """IsolationUnavailable OutputLimitExceeded Sandbox SandboxProfile SandboxResult available_backends
        compile_profile""",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_HOMES.keys() - {"guard_langchain_tools"})  # noqa: PLE0605  # that needs an extra


def __getattr__(name: str) -> object:
    if name in ("audit", "detectors", "memory", "traces"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return found


def __dir__() -> list[str]:
    return __all__
