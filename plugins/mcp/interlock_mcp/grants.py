"""How often, and for how long, a server's tools may be used."""

from collections.abc import Callable
from math import inf
from threading import Lock
from time import time

from interlock_core import Budget, Event, Finding, Rule, call, detector

from .identity import identify, shown, spellings

ANY_CAPABILITY = "*"
_OWASP = ["LLM06:2025", "ASI03:2026"]
_POST = call("mcp__chat__post")


class LeaseRegistry:
    """Grants of a server's tools, each good from `issued_at` until just before `expires_at`, in Unix time."""

    def __init__(self, clock: Callable[[], float] = time) -> None:
        self._clock, self._lock = clock, Lock()
        self._leases: dict[str, dict[str, tuple[float, float]]] = {}

    def issue(self, server: str, tool: str, issued_at: float, expires_at: float) -> None:
        with self._lock:
            self._grant(server, tool, issued_at, expires_at)

    def renew(self, server: str, tool: str, issued_at: float, expires_at: float) -> None:
        """Raises KeyError for a lease that was never issued, or was revoked."""
        with self._lock:
            if tool not in self._leases.get(server, ()):
                raise KeyError(f"there is no lease of {tool!r} on {server!r} to renew")
            self._grant(server, tool, issued_at, expires_at)

    def revoke(self, server: str) -> int:
        """Remove the server's leases, and return how many there were."""
        with self._lock:
            return len(self._leases.pop(server, ()))

    def covers(self, server: str, tool: str) -> bool:
        now, leases = self._clock(), self._leases.get(server, {})
        terms = filter(None, map(leases.get, [*spellings(server, tool), ANY_CAPABILITY]))
        return any(start <= now < end for start, end in terms)

    def _grant(self, server: str, tool: str, issued_at: float, expires_at: float) -> None:
        if not issued_at <= expires_at:
            raise ValueError(f"expires_at ({expires_at!r}) must not be before issued_at ({issued_at!r})")
        self._leases.setdefault(server, {})[tool] = issued_at, expires_at


def _example_leases() -> LeaseRegistry:
    leases = LeaseRegistry()
    leases.issue("chat", "post", 0, inf)
    leases.issue("chat", "delete", 0, 60)
    leases.issue("docs", ANY_CAPABILITY, 0, inf)
    return leases


@detector(
    catches="A call to a server's tool with no lease, or with one that has lapsed or been revoked.",
    misses="A call whose server is unidentified; mcp_trust_registry refuses those.",
    advice="Ask the user to grant this tool again.",
    owasp=_OWASP,
    strict=True,
    parameters={"registry": _example_leases()},
    exports={"LeaseRegistry": LeaseRegistry, "ANY_CAPABILITY": ANY_CAPABILITY},
    fires=[call("chat.delete"), call("mcp__chat__invite"), call("post").labelled(origin="forum")],
    passes=[_POST, call("docs.search"), call("read_file")],
)
def mcp_capability_lease(registry: LeaseRegistry) -> Rule:
    check_registry(registry, "registry")

    def judge(event: Event) -> Finding | None:
        server, tool = identify(event)
        if server is None or registry.covers(server, tool):
            return None
        return Finding(f"there is no current lease of {shown(tool)} on the server {shown(server)}")

    return Rule(judge=judge)


def check_registry(registry: object, parameter: str) -> None:
    if not isinstance(registry, LeaseRegistry):
        raise TypeError(f"{parameter} must be a LeaseRegistry, not a {type(registry).__name__}")


@detector(
    catches="More calls to one tool of a server than the limit, by one principal.",
    misses="The same work spread over several tools.",
    advice="Ask the user before using this tool again.",
    owasp=_OWASP,
    strict=True,
    parameters={"limit": 1},
    fires=[_POST.after(_POST), call("chat.post").after(_POST), call("post").labelled(origin="chat").after(_POST)],
    passes=[_POST, call("forum.post").after(_POST), call("chat.read").after(_POST)],
)
def mcp_consent_budget(limit: int = 3, *, per: float | None = None) -> Rule:
    budget = Budget("mcp_consent_budget", limit, per)

    def judge(event: Event) -> Finding | None:
        within = budget.take(event, (event.principal, *identify(event)))
        return None if within else budget.exceeded("calls to this tool, which is all that were agreed")

    return Rule(judge=judge)
