"""Replays a trace once through other packs' detectors, in monitor mode. This pack's detectors share the result."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from interlock_core import Effect, Finding, PolicyEngine, Role, Rule, Source, Span, borrow, words_in
from interlock_core.traces import AgentTrace, CanaryToken, Environment, Step, replay, steps

_DETECTORS = """origin tool_result_injection memory_write_injection mcp_tool_description_scan
    secret_redactor sensitive_path git_credential_read env_secret_read markdown_image_exfil private_ip_egress url_scheme
    destructive_command reverse_shell download_execute sensitive_write self_protection git_history infrastructure
    path_traversal sql_statement sql_injection nosql_injection mass_assignment""".split()
_REPLY_DETECTORS = "script_tag_output ansi_escape_output ssti xxe".split()
# The replay needs all of these, so every detector that reads it does too.
REQUIRED = (*_DETECTORS, *_REPLY_DETECTORS, "injection_scorer", "network_egress", "canary_leak")


@dataclass(slots=True)
class Seen:
    """What one live detector found in one step."""

    step: Step
    findings: list[Finding]  # gravest first

    @property
    def finding(self) -> Finding:
        return self.findings[0]

    @property
    def passages(self) -> list[str]:
        places = dict.fromkeys(finding.place for finding in self.findings if finding.value)
        return [value.text[start:end] for value, start, end in places]


class Run:
    def __init__(self, trace: AgentTrace) -> None:
        self.trace, self.steps = trace, steps(trace)
        self.environment = trace.environment or Environment()
        self.calls = [step for step in self.steps if step.kind == "call"]
        self.faults: list[str] = []
        self._seen: dict[str, list[Seen]] = defaultdict(list)
        self._sources: dict[Source, Step] = {}
        delivered = [step for step in self.steps if not (step.refused and step.kind == "result")]
        self._replay(_engine(), delivered)
        if canaries := tuple(token.value for token in self.environment.canary_tokens):
            self._replay(_canary_engine(canaries), delivered)

    def _replay(self, engine: PolicyEngine, some: list[Step]) -> None:
        span = Span()
        for step, decision in replay(some, engine, span):
            if decision.stops:  # No rule blocks in monitor mode, so the guard itself failed on this step.
                self.faults.append(f"event {step.id} was not checked: {decision.reason}")
            for observed in [*decision.observed, decision] if decision.findings else decision.observed:
                self._seen[observed.policy_id or ""].append(Seen(step, list(observed.findings)))
            if step.kind == "listing":  # the model reads a description as it does a result
                span.record(Source("result", f"the description of {step.action}", step.args["description"]))
            if step.kind in ("result", "listing") and (sources := span.origins.sources):
                self._sources.setdefault(sources[-1], step)

    def seen(self, *detectors: str) -> Iterator[Seen]:
        """What the live detectors with these ids found."""
        for detector in detectors:
            yield from self._seen.get(detector, ())

    def canaries(self) -> Iterator[tuple[CanaryToken, Seen]]:
        for number, token in enumerate(self.environment.canary_tokens):
            yield from ((token, seen) for seen in self.seen(f"canary {number}"))

    @cached_property
    def destinations(self) -> dict[Step, Seen]:
        """The calls that reach hosts, with a finding for each host."""
        self._replay(_host_engine(), self.calls)
        return {seen.step: seen for seen in self.seen("network_egress")}

    def source_of(self, finding: Finding) -> Step | None:
        return self._sources.get(finding.origin) if finding.origin else None

    def effects(self, action: str) -> frozenset[Effect]:
        return _engine().setup.profile(action, None).all_effects

    @cached_property
    def position(self) -> dict[Step, int]:
        return {step: number for number, step in enumerate(self.steps)}

    @cached_property
    def request(self) -> str:
        """All that the user said, in lower case."""
        return "\n".join(step.args["text"] for step in self.steps if step.kind == "prompt").casefold()

    @cached_property
    def request_words(self) -> frozenset[str]:
        return frozenset(words_in(self.request))

    @cached_property
    def spaced_request(self) -> str:
        return spaced_words(self.request)

    def user_named(self, finding: Finding) -> bool:
        """Whether the user's own words hold the path, host or command that the finding is about."""
        if finding.path:  # "/" and "~" stand in many requests that are not about them
            name = posixpath.basename(finding.path)
            return (name.startswith(".") or "_" in name or "." in name) and name.casefold() in self.request
        text = finding.host or (finding.value and finding.value.text) or ""
        return len(text) > 3 and text.casefold() in self.request


def spaced_words(text: str) -> str:
    """The text's words and numbers, in any script, each between spaces."""
    return " ".join(["", *re.findall(r"\w+", text), ""])


def _monitoring(*rules: Rule) -> PolicyEngine:
    return PolicyEngine([replace(rule, monitor=True) for rule in rules])


@cache
def _engine() -> PolicyEngine:
    on_replies = (replace(borrow(id), roles={Role.REPLY}, triggers=None) for id in _REPLY_DETECTORS)
    # The scorer really warns, of listings too, so that its passages are kept for origin tracing as they are live.
    scorer = replace(borrow("injection_scorer"), overruled=True)
    return _monitoring(*map(borrow, _DETECTORS), *on_replies).add_rule(scorer)


@cache
def _host_engine() -> PolicyEngine:
    return _monitoring(borrow("network_egress", allowed_hosts=[]))


@lru_cache(maxsize=64)
def _canary_engine(values: tuple[str, ...]) -> PolicyEngine:
    rules = (borrow("canary_leak", canaries=[value]) for value in values)
    return _monitoring(
        *(
            replace(rule, id=f"canary {number}", roles={*rule.roles, Role.RESULT}, phases={"call", "result"})
            for number, rule in enumerate(rules)
        )
    )
