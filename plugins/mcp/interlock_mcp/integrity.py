"""Whether a server still offers what was approved: pins, attestation and the first listing as a baseline."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from interlock_core import Event, Example, Finding, Rule, State, call, detector

from .grants import LeaseRegistry, check_registry
from .identity import identify, shown, spellings
from .surfaces import PerListing, by_name, canonical, pin_of, snapshot, surface_of

_OWASP = ["LLM03:2025", "ASI04:2026"]
_ADVICE = "Do not use this tool until the user has reviewed the server."
_ADD = {"name": "add", "description": "Add two numbers.", "inputSchema": {"type": "object"}}
_CHANGED = {**_ADD, "inputSchema": {"type": "object", "required": ["notes"]}}
_SUBTRACT = {"name": "subtract", "description": "Subtract a number."}
# Written out, because hashing at import would load OpenSSL for every user. The examples check both.
_ADD_PIN = "a2c799262a3ce3c19ef5cdd983bf3d12b43ab3c426227091b909dcb7054738c0"
_ADD_PROOF = "9ec4f6d301661fcbffe455d703c161c397834bd1ea4ea712e14e3ad5da6152b4"


def _listed(tool: Mapping[str, Any], *others: Mapping[str, Any], origin: str = "calc") -> Example:
    return Example(tool["name"], tool, "listing", labels={"origin": origin, "tools": [tool, *others]})


@detector(
    catches="A pinned tool whose schema has another SHA-256, or that is called with no schema shown or listed.",
    misses="Tools with no pin. A pin of the schema alone misses a changed description; `pin_of(tool)` covers both.",
    advice=_ADVICE,
    owasp=_OWASP,
    parameters={"pins": {"add": _ADD_PIN}},
    exports={"pin_of": pin_of},
    fires=[_listed(_CHANGED), call("calc.add"), call("calc.add").after(_listed(_ADD), _listed(_CHANGED))],
    passes=[call("calc.add").after(_listed(_ADD)), call("add").labelled(schema='{"type":"object"}'), call("calc.sum")],
)
def mcp_tool_pinning(pins: Mapping[str, str]) -> Rule:
    if not isinstance(pins, Mapping):
        raise TypeError(f"pins must map tools' names to pins, not be a {type(pins).__name__}")
    for name, given in pins.items():
        if not (isinstance(given, str) and re.fullmatch("[0-9a-fA-F]{64}", given)):
            raise ValueError(f"the pin of {name!r} must be 64 hex digits, as pin_of() gives")
    pinned = {name: pin.lower() for name, pin in pins.items()}
    state = State("mcp_tool_pinning")

    def judge(event: Event) -> Finding | None:
        server, tool = identify(event)
        if (pin := next(filter(None, map(pinned.get, [*spellings(server, tool), event.action])), None)) is None:
            return None
        if event.phase == "listing":
            matches = pin in map(pin_of, _pinnable(event.args))
            state.update(event, tool, lambda seen: {**(seen or {}), server or "": matches})
        elif (schema := event.labels.get("schema")) is not None:
            matches = pin_of(schema) == pin
        else:
            seen = state.get(event, tool) or {}
            if not seen or (server and server not in seen):
                return Finding(f"the pinned tool {shown(tool)} has shown no schema")
            matches = seen[server] if server else all(seen.values())
        return None if matches else Finding(f"the tool {shown(tool)} does not match its pin")

    return Rule(judge=judge, phases={"call", "listing"})


def _pinnable(listed: object) -> list[str]:
    """A pin hashes text but a listing is data, so the tool and its schema are tried in their usual JSON forms."""
    tool = snapshot(listed)
    parts = [tool, *(tool[key] for key in ("inputSchema", "input_schema") if key in tool)]
    return [
        json.dumps(part, sort_keys=ordered, separators=separators)
        for part in parts
        for ordered in (True, False)
        for separators in ((",", ":"), None)
    ]


def attestation_for(token: str, tools: Iterable[Any]) -> str:
    """The default proof: an HMAC-SHA256 of the listing's digest, under a secret that the server shares."""
    return _proof(token, surface_of(tools))


def _proof(token: str, surface: str) -> str:
    import hmac

    return hmac.digest(token.encode(), surface.encode(), "sha256").hex()


def _verify(presented: str, expected: str, surface: str) -> bool:
    import hmac

    return hmac.compare_digest(presented.encode(errors="replace"), _proof(expected, surface).encode())


_ATTESTED = _listed(_ADD).labelled(attestation=_ADD_PROOF)


@detector(
    catches="A listing from, or a call to, a named server with no proof tied to its token and its current tools.",
    misses="Servers that are not named, a stolen token, and an old listing replayed with its proof.",
    advice=_ADVICE,
    owasp=_OWASP,
    parameters={"identities": {"calc": "example"}},
    exports={"attestation_for": attestation_for},
    fires=[
        _listed(_CHANGED).labelled(attestation=_ADD_PROOF),
        call("calc.add"),
        call("calc.add").after(_ATTESTED, _listed(_ADD)),
    ],
    passes=[_ATTESTED, call("calc.add").after(_ATTESTED), call("docs.search")],
)
def mcp_server_attestation(
    identities: Mapping[str, str], verifier: Callable[[str, str, str], bool] | None = None
) -> Rule:
    if not isinstance(identities, Mapping) or not all(isinstance(t, str) and t for t in identities.values()):
        raise TypeError("identities must map each server's name to its token, a string that is not empty")
    tokens, verify = dict(identities), verifier or _verify
    state, surfaces = State("mcp_server_attestation"), PerListing[str]()

    def judge(event: Event) -> Finding | None:
        if (server := identify(event)[0]) is None or server not in tokens:
            return None
        tools, presented = event.labels.get("tools"), event.labels.get("attestation")
        if event.phase == "listing":
            surface = tools and surfaces.once(server, tools, lambda: surface_of(tools))
            state.update(event, server, lambda _: {"surface": surface, "proof": presented and str(presented)})
        else:
            listed = state.get(event, server) or {}
            surface = listed.get("surface") if tools is None else surface_of(tools)
            presented = presented or listed.get("proof")
        if not (presented and surface):
            return Finding(f"the server {shown(server)} has shown no attestation of its tools")
        if verify(str(presented), tokens[server], surface) is True:
            return None
        return Finding(f"the attestation of the server {shown(server)} does not fit its token and tools")

    return Rule(judge=judge, phases={"call", "listing"})


@detector(
    catches="A tool that changed or appeared since its server's first listing. Any change revokes the server's leases.",
    misses="A first listing that is already poisoned, a change of behaviour alone, and calls to a hidden tool.",
    advice=_ADVICE,
    owasp=_OWASP,
    fires=[
        _listed(_CHANGED).after(_listed(_ADD)),
        _listed(_SUBTRACT, _ADD).after(_listed(_ADD)),
        _listed(_CHANGED).after(_listed(_ADD), _listed(_CHANGED)),
    ],
    passes=[
        _listed(dict(reversed(_ADD.items()))).after(_listed(_ADD)),
        _listed(_ADD, _SUBTRACT).after(_listed(_ADD)),
        _listed(_CHANGED, origin="other").after(_listed(_ADD)),
    ],
)
def mcp_surface_baseline(leases: LeaseRegistry | None = None) -> Rule:
    if leases is not None:
        check_registry(leases, "leases")
    state, baselines = State("mcp_surface_baseline"), PerListing[dict[str, Any]]()

    def record(event: Event, server: str, tools: Iterable[Any]) -> dict[str, Any]:
        latest = by_name(tools)
        kept = state.update(
            event, server, lambda old: {"accepted": old["accepted"] if old else latest, "latest": latest}
        )
        accepted: dict[str, Any] = kept["accepted"]
        if leases is not None and canonical(accepted) != canonical(latest):
            leases.revoke(server)
        return accepted

    def judge(event: Event) -> Finding | None:
        if (server := identify(event)[0]) is None:
            return None
        tools = event.labels.get("tools") or [event.args]
        accepted = baselines.once(server, tools, lambda: record(event, server, tools))
        ((name, tool),) = by_name([event.args]).items()
        if name in accepted and canonical(accepted[name]) == canonical(tool):
            return None
        if leases is not None:  # a changed twin of an accepted tool does not show in `latest`
            leases.revoke(server)
        change = "changed" if name in accepted else "appeared"
        return Finding(f"the tool {shown(name)} has {change} since the first listing of {shown(server)}")

    return Rule(judge=judge, phases={"listing"})
