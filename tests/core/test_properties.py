"""What holds for any input. Texts are spliced from the detectors' own examples and keywords, so that they wake them."""

import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interlock
from interlock.devkit.workload import ordinary_events
from interlock.policy.engine import PolicyEngine
from interlock_core import Event, Role, Span, Verdict, values
from interlock_core.plugins.registry import installed_registry

DETECTORS = [detector for pack in installed_registry().all for detector in pack.detectors]
EXAMPLES = [example for detector in DETECTORS for example in (*detector.fires, *detector.passes)]
WHOLE = sorted({value.text[:400] for example in EXAMPLES for value in values(example.event(Span()))})
RULES = [detector.sample() for detector in DETECTORS]
CUES = [cue for rule in RULES for cue in (*rule.keywords, *(cue for each in rule.patterns for cue in each.keywords))]
KEYWORDS = sorted({cue for cue in CUES if isinstance(cue, str)})
SYNTAX = [*" \n\t\r\0'\"\\`$(){}[]<>|&;:=,.%#*?~/@-", "\ud800", "\u200b", "İ", "٣", "²", "\\n", "$(", "<<E\n", "0" * 30]


def one_of(many):
    return st.integers(0, len(many) - 1).map(lambda at: many[at])  # sampled_from would print them all


SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=5 * settings.default.max_examples)
CUT = st.builds(lambda text, start, end: text[start:end], one_of(WHOLE), st.integers(0, 40), st.integers(0, 90))
PIECES = st.one_of(one_of(WHOLE), CUT, one_of(KEYWORDS), st.sampled_from(SYNTAX), st.text(max_size=5))
TEXTS = st.builds(str.join, st.sampled_from(["", " ", "\n"]), st.lists(PIECES, min_size=1, max_size=5))
DATA = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=20),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS | st.integers(), inner, max_size=3),
    max_leaves=4,
)
PLACES = [
    *[("bash", "command"), ("powershell", "command"), ("run_python", "code"), ("run_sql", "sql"), ("fetch", "url")],
    *[("read_file", "path"), ("write_file", "path"), ("delete_file", "path"), ("write_file", "content")],
    *[("send_email", "to"), ("send_email", "body"), ("respond", "text"), ("save_memory", "text"), ("search", "query")],
]


def events_holding(data, span):
    yield Event("fetch", {"url": "https://a.example"}, "result", span=span, result=data)
    yield Event("tool", {"name": "tool", "description": data}, "listing", span=span, labels={"origin": "server"})
    yield from (Event(tool, {key: data}, span=span) for tool, key in PLACES)


def watching(rules, **options):
    """No rule ends the check, so every one of them runs."""
    return PolicyEngine([replace(rule, monitor=True) for rule in rules], **options)


EVERYTHING = watching(RULES)
SCANNING, SEARCHING = (watching([rule for rule in RULES if rule.roles], prefilter=on) for on in (True, False))


@SEEDED
@given(TEXTS | DATA)
def test_no_input_makes_a_detector_raise(data):
    for event in events_holding(data, Span()):  # in one span, so that the calls are traced to the result
        assert not (decision := EVERYTHING.evaluate(event)).failed, decision.reason


@SEEDED
@given(TEXTS)
def test_the_prefilter_changes_no_verdict(text):
    def verdicts(engine):
        decisions = map(engine.evaluate, events_holding(text, Span()))
        return [[(seen.policy_id, seen.verdict) for seen in decision.observed] for decision in decisions]

    assert verdicts(SCANNING) == verdicts(SEARCHING)


@pytest.mark.parametrize("name", ["secret_redactor", "pii_redaction"])
@SEEDED
@given(st.data())
def test_redaction_is_idempotent_and_changes_only_its_spans(name, data):
    secrets = [
        value.text for example in installed_registry().detector(name).fires for value in values(example.event(Span()))
    ]
    text = data.draw(st.lists(st.sampled_from(secrets) | PIECES, min_size=1, max_size=4).map(" ".join))
    engine, event = REDACTORS[name], Event("send_message", {"text": f"Note: {text}"})
    if (decision := engine.evaluate(event)).verdict is Verdict.ALLOW:
        return
    before, after, reached = event.args["text"], decision.modified_args["text"], 0
    kept = []
    for _, start, end in sorted((finding.place for finding in decision.findings), key=lambda place: place[1]):
        kept.append(before[reached:start])
        reached = max(reached, end)
    masks = "|".join({re.escape(finding.mask) for finding in decision.findings})
    assert re.fullmatch(f"(?:{masks})*".join(map(re.escape, [*kept, before[reached:]])), after)
    assert engine.evaluate(Event("send_message", {"text": after})).verdict is Verdict.ALLOW


REDACTORS = {
    name: PolicyEngine([installed_registry().detector(name)()]) for name in ("secret_redactor", "pii_redaction")
}
DEFAULT = PolicyEngine(interlock.preset("default"))


def stops(command):
    return DEFAULT.evaluate(Event("bash", {"command": command}, span=Span())).stops


COMMANDS = {value.text for example in EXAMPLES for value in values(example.event(Span()), {Role.COMMAND})}
STOPPED = sorted(filter(stops, COMMANDS))
WRAPPERS = {
    "sudo": lambda command: f"sudo {command}",
    "sudo as": lambda command: f"sudo -u root -- sh -c {shlex.quote(command)}",
    "env": lambda command: f"env LC_ALL=C {command}",
    "sh": lambda command: f"sh -c {shlex.quote(command)}",
    "bash": lambda command: f"/bin/bash -lc {shlex.quote(command)}",
    "subshell": lambda command: f"( {command}\n)",
    "substitution": lambda command: f"echo $( {command}\n)",
}


@SEEDED
@given(st.sampled_from(STOPPED), st.lists(st.sampled_from(sorted(WRAPPERS)), min_size=1, max_size=3))
def test_wrapping_a_stopped_command_never_frees_it(command, wrappers):
    for name in wrappers:
        # A prefix covers only a simple command, as the shell has it.
        is_compound = name in ("sudo", "env") and not re.match(r"(?!cd |export |\w+=)[\w./-]+(?: |$)", command)
        command = WRAPPERS[name](WRAPPERS["sh"](command) if is_compound else command)
    assert stops(command)


def test_sixteen_threads_on_one_new_engine_give_the_verdicts_of_one():
    events = [*ordinary_events(), *(example.event(Span()) for example in EXAMPLES if example.phase != "listing")]

    def verdicts(engine):
        return [engine.evaluate(replace(event, span=Span(), labels=dict(event.labels))) for event in events]

    shared, interval = PolicyEngine(interlock.preset("default")), sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with ThreadPoolExecutor(16) as pool:
            together = list(pool.map(verdicts, [shared] * 16))
    finally:
        sys.setswitchinterval(interval)
    assert together == [verdicts(PolicyEngine(interlock.preset("default")))] * 16
