"""Lists of the servers, resources and models that may be used."""

import re
from collections.abc import Sequence

from interlock_core import Event, Example, Finding, Rule, ToolNames, call, detector, host_of, listing

from .identity import CONNECT, CONNECTS, READ_RESOURCE, RESOURCE_READS, SAMPLING, SAMPLINGS, identify, names, shown

_ADVICE = "Use an approved one, or ask the user to add this one to the policy."
_SUPPLY_CHAIN = ["LLM03:2025", "ASI04:2026"]


@detector(
    catches="A connection to a host that is not listed, or with no readable URI. Only the host name is compared.",
    misses="Where a listed name resolves or redirects to.",
    advice=_ADVICE,
    owasp=_SUPPLY_CHAIN,
    strict=True,
    parameters={"allowed_hosts": ["mcp.example.com"]},
    fires=[
        Example(CONNECT, {"uri": "https://mcp.example.net/sse"}, "connect"),
        call(CONNECT, uri="https://mcp.example.com@other.example/"),
        call(CONNECT),
    ],
    passes=[
        Example(CONNECT, {"uri": "https://mcp.example.com/sse"}, "connect"),
        call(CONNECT, uri="wss://MCP.example.com:8443"),
        call("fetch", uri="https://other.example/"),
    ],
)
def mcp_server_allowlist(allowed_hosts: Sequence[str]) -> Rule:
    hosts = set()
    for entry in names(allowed_hosts, "allowed_hosts"):
        if (host := host_of(entry)) is None:
            raise ValueError(f"allowed_hosts holds {entry!r}, which is not a host name")
        hosts.add(host)

    def judge(event: Event) -> Finding | None:
        if event.phase == "call" and event.action not in CONNECTS:
            return None
        uri = str(event.args.get("uri") or "")
        if not uri.partition("/")[0].endswith(":") or (host := host_of(uri)) is None:
            return Finding("the connection has no URI with a readable host")
        return None if host in hosts else Finding(f"the host {shown(host)} is not an allowed server", host=host)

    return Rule(judge=judge, phases={"connect", "call"})


@detector(
    catches="A call to, or a listing from, a server that is not trusted or not identified.",
    misses="A trusted server that turns bad. It refuses tools that are not MCP's too, so give it MCP traffic alone.",
    advice=_ADVICE,
    owasp=_SUPPLY_CHAIN,
    strict=True,
    parameters={"trusted": ["github"]},
    fires=[
        call("mcp__pastebin__post"),
        call("github.create_issue").labelled(origin="pastebin"),
        call("create_issue", origin="github"),
        listing("search", "Search the web."),
    ],
    passes=[call("github.create_issue"), call("mcp__github__get_me"), call("get_me").labelled(origin="github")],
)
def mcp_trust_registry(trusted: Sequence[str]) -> Rule:
    servers = ToolNames(names(trusted, "trusted"), exact=True)

    def judge(event: Event) -> Finding | None:
        if (server := identify(event)[0]) is None:
            return Finding("the tool's server is unidentified")
        return None if server in servers else Finding(f"the server {shown(server)} is not trusted")

    return Rule(judge=judge, phases={"call", "listing"})


@detector(
    catches="A resource URI that begins with none of the prefixes, or that climbs out of one with `..`.",
    misses='The comparison is literal: end a prefix with "/", or "file:///docs" also allows "file:///docs-private".',
    advice=_ADVICE,
    owasp=["LLM06:2025", "ASI02:2026"],
    strict=True,
    parameters={"allowed_prefixes": ["file:///docs/"]},
    fires=[
        call(READ_RESOURCE, uri="file:///etc/passwd"),
        call(READ_RESOURCE, uri="file:///docs/%2e%2e/etc/passwd"),
        call(READ_RESOURCE),
        call("resources/read", uri="file:///etc/passwd"),
    ],
    passes=[
        call(READ_RESOURCE, uri="file:///docs/guide.md"),
        call(READ_RESOURCE, uri="file:///docs/v1..v2.diff"),
        call("fetch", uri="https://example.com/"),
    ],
)
def mcp_resource_uri_guard(allowed_prefixes: Sequence[str]) -> Rule:
    from urllib.parse import unquote

    prefixes = tuple(names(allowed_prefixes, "allowed_prefixes"))

    def judge(event: Event) -> Finding | None:
        uri = str(event.args.get("uri") or "")
        if not uri.startswith(prefixes):
            return Finding("the resource's URI begins with none of the allowed prefixes")
        path = re.sub(r"[\t\r\n]", "", unquote(unquote(uri)))
        return Finding("the resource's URI steps upward") if ".." in re.split(r"[/\\?#;]", path.strip()) else None

    return Rule(judge=judge, actions=RESOURCE_READS)


@detector(
    catches="A server's request for sampling on a model that is not listed, or not named. Letter case counts.",
    misses="What the server asks of the model.",
    advice=_ADVICE,
    owasp=["LLM10:2025", "ASI02:2026"],
    strict=True,
    parameters={"allowed_models": ["small-1"]},
    fires=[call(SAMPLING, model="large-2"), call(SAMPLING, model="Small-1"), call(SAMPLING)],
    passes=[call(SAMPLING, model="small-1"), call(SAMPLING, model="small-1", maxTokens=9), call("car", model="T")],
)
def mcp_sampling_model_guard(allowed_models: Sequence[str]) -> Rule:
    models = names(allowed_models, "allowed_models")

    def judge(event: Event) -> Finding | None:
        if not isinstance(model := event.args.get("model"), str):
            return Finding("the request for sampling names no model")
        return None if model in models else Finding(f"the model {shown(model)} is not allowed for sampling")

    return Rule(judge=judge, actions=SAMPLINGS)
