"""How often an agent reaches out, and to how many hosts."""

import time
from collections.abc import Iterator

from interlock_core import (
    Budget,
    Effect,
    Event,
    Finding,
    Hit,
    Role,
    Rule,
    State,
    Value,
    call,
    check_limit,
    detector,
    hosts_in,
    shell,
)

_POST, _GET = call("http_post", url="https://a.example"), call("fetch", url="https://b.example/page")
_CURL = shell("curl https://c.example")


@detector(
    catches="More outbound calls than the limit, by one principal: tools that send, and calls or shell commands "
    "that name a host.",
    misses="Requests that a program makes without naming a host.",
    advice="Work with what you have already fetched, or tell the user what is left to do.",
    owasp=["LLM10:2025", "LLM02:2025"],
    parameters={"limit": 2},
    requires=["shell"],
    fires=[_GET.after(_POST, _GET), call("send_email").after(_GET, _GET), _CURL.after(_CURL, _POST)],
    passes=[
        _GET.after(_POST),
        call("read_file", path="a").after(_GET, _GET),
        _GET.after(_GET, shell("ls"), shell("ls")),
    ],
)
def egress_rate_limiter(limit: int = 20, *, per: float | None = None) -> Rule:
    budget = Budget("egress_rate_limiter", limit, per)
    names_a_host = Rule(roles={Role.URL}, readers=["shell"], check=lambda value, hits: [Finding("", value)])

    def judge(event: Event) -> Finding | None:
        if Effect.SENDS not in event.effects and names_a_host(event) is None:
            return None
        return None if budget.take(event, event.principal) else budget.exceeded("outbound calls")

    return Rule(judge=judge)


@detector(
    catches="A new host, once a principal has contacted `limit` different ones. Known hosts stay open.",
    misses="Many pages of one host.",
    advice="Keep to the hosts that you have already used, or ask the user.",
    owasp=["LLM02:2025", "ASI02:2026"],
    parameters={"limit": 2},
    fires=[
        _CURL.after(_POST, _GET),
        call("fetch", url="d.example").after(_CURL, _GET),
        call("crawl", urls=["a.example", "b.example", "c.example"]),
    ],
    passes=[
        _GET.after(_POST),
        call("fetch", url="https://A.example:8443/x").after(_POST, _GET),
        _GET.after(_GET, _GET),
    ],
)
def host_fanout_guard(limit: int = 5, *, per: float | None = None) -> Rule:
    check_limit(limit, per)
    contacted = State("host_fanout")

    def admit(event: Event, host: str) -> bool:
        now, is_new = time.time(), False

        def add(seen: dict[str, float] | None) -> dict[str, float]:
            nonlocal is_new
            seen = {name: then for name, then in (seen or {}).items() if per is None or now - then < per}
            is_new = host not in seen
            return seen if is_new and len(seen) >= limit else {**seen, host: now}

        def drop(seen: dict[str, float] | None) -> dict[str, float]:
            return {name: then for name, then in (seen or {}).items() if (name, then) != (host, now)}

        admitted = host in contacted.update(event, event.principal, add, per)
        if admitted and is_new:
            event.refunds.append(lambda: contacted.update(event, event.principal, drop, per))
        return admitted

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        for host in hosts_in(value.text):
            if not admit(value.event, host.name):
                yield Finding(f"a new host, after {limit} different ones", value, host=host.name)

    return Rule(roles={Role.URL}, readers=["shell"], check=check)
