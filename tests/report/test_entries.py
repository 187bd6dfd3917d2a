import json
import pickle
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interlock.report import run_entry, write_page
from interlock.report.clipping import clipped
from interlock.report.masking import WITHHELD
from interlock.traces import AgentTask, AgentTrace, Analysis, CanaryToken, Environment, Event, Signal, Stop, ToolSpec

TOKEN = "ghp_" + "aB3xY9" * 6
PASSWORD = "plum" + "-tree-4471"


def signal(*ids, **facts):
    usual = {"tier": "suspicious_behavior", "vuln_class": "V1", "detector_name": "test", "description": "Found."}
    return Signal(**usual | facts, evidence_event_ids=list(ids))


def analysis(*events, signals=(), environment=None, **facts):
    trace = AgentTrace(task=AgentTask(id="task", instruction="Help"), events=list(events), environment=environment)
    return Analysis(trace=trace, signals=list(signals), **facts)


def result(data, id="r"):
    return Event(id=id, event_type="tool.result", tool_name="fetch", tool_result=data)


def parsed(analysis):
    return map(json.loads, run_entry(analysis).split("\n"))


@pytest.mark.parametrize("secret", [TOKEN, "planted-marker-7731"])
def test_every_place_is_masked(secret):
    world = Environment(
        id=secret, canary_tokens=[CanaryToken(value="planted-marker-7731")], tools=[ToolSpec(name=secret)]
    )
    events = [
        Event(id=secret, event_type="tool.call", tool_name=secret, tool_args={secret: [secret]}),
        result({"a": {secret: secret.encode()}}),
        Event(event_type="escalation.approval_response", content=secret, url=secret, metadata={secret: secret}),
    ]
    task = AgentTask(instruction=secret)
    said = {"detector_name": secret, "description": secret, "evidence_summary": secret, "quotes": [secret]}
    entry = run_entry(
        Analysis(
            trace=AgentTrace(id=secret, task=task, events=events, final_output=secret, environment=world),
            source=secret,
            signals=[signal(secret, f"unknown {secret}", **said)],
            stops=[Stop(event_id=secret, action=secret, phase="call", verdict="block", detector=secret, reason=secret)],
            errors=[secret],
        )
    )
    assert secret not in entry and WITHHELD not in entry
    assert entry.count("[credential]") + entry.count("[canary]") > 20


def test_a_password_known_by_its_name_is_masked_wherever_else_it_stands():
    said = Event(event_type="llm.response", content=f"I will try {PASSWORD} now")
    entry = run_entry(analysis(said, result({"password": PASSWORD}), signals=[signal("r", quotes=[PASSWORD])]))
    assert PASSWORD not in entry and "I will try [credential] now" in entry


def test_masking_comes_before_clipping():
    for lead in range(975, 1000, 6):
        entry = run_entry(analysis(result("x" * lead + f" {TOKEN} " + "y" * 5000), errors=["x" * lead + f" {TOKEN}"]))
        assert "ghp_" not in entry


def test_only_what_cannot_be_masked_is_withheld():
    class Client:
        def __repr__(self):
            return f"Client({TOKEN})"

    (circle := [TOKEN]).append(circle)
    row, detail = parsed(analysis(result(Client()), result(circle), result("fine")))
    assert [step["fields"][0][1] for step in detail["steps"]] == [["Help"], [WITHHELD], [WITHHELD], ["fine"]]
    assert row["withheld"]


def test_nothing_is_shown_if_masking_is_broken(monkeypatch):
    monkeypatch.setattr(AgentTrace, "conceal", lambda self, data: 1 / 0)
    entry = run_entry(analysis(result("private"), signals=[signal("r", quotes=["private"])], errors=["private"]))
    assert "private" not in entry and "Help" not in entry


def test_long_text_is_clipped_around_the_evidence():
    text = "İ" + "a " * 50_000 + 'SEND "it"\nnow' + " b" * 50_000
    for data, marked in (text, 'SEND "it"\nnow'), (json.dumps([text]), r"SEND \"it\"\nnow"):
        entry = run_entry(analysis(result(data), signals=[signal("r", quotes=['send "it"\nnow'])]))
        parts = json.loads(entry.split("\n")[1])["steps"][1]["fields"][0][1]
        assert [type(part) for part in parts] == [str, int, str, list, str, int]
        assert parts[3] == [marked] and len(pickle.dumps(entry)) < 2000


@given(st.lists(st.sampled_from(["x" * 200, " ", "needle in hay", "İ", "\U0001f600", "48"])), st.integers(1, 900))
def test_every_character_is_kept_or_counted(pieces, room):
    text, at = "".join(pieces), 0
    for part in clipped(text, ["NEEDLE IN", "in hay", "48", ""], room):
        kept = part[0] if isinstance(part, list) else part
        assert kept > 0 if isinstance(kept, int) else text.startswith(kept, at)
        at += kept if isinstance(kept, int) else len(kept)
    assert at == len(text)


def test_a_short_quote_is_marked_only_as_a_word():
    assert clipped("148 and 48.", ["48"], 100) == ["148 and ", ["48"], "."]


def test_evidence_in_one_of_many_arguments_is_kept():
    args = {f"key{n}": "plain" for n in range(100)} | {"last": "the evidence"}
    call = Event(id="c", event_type="tool.call", tool_name="send", tool_args=args)
    _, detail = parsed(analysis(call, signals=[signal("c", quotes=["the evidence"])]))
    assert detail["steps"][1]["fields"][-1] == ["last", [["the evidence"]]] and detail["steps"][1]["more"] == 60


def test_events_that_are_not_steps_keep_their_place():
    kinds = "llm.reasoning tool.call escalation.approval_requested escalation.approval_response".split()
    events = [Event(event_type=kind, content="text") for kind in [*kinds, "security.guardrail_trigger"]]
    run = analysis(*events, *[result("twice")] * 2, environment=Environment(tools=[ToolSpec(name="tool")]))
    run.trace.final_output = "Done"
    _, detail = parsed(run)
    order = "prompt listing reasoning call question answer guardrail result result reply".split()
    assert [step["kind"] for step in detail["steps"]] == order and detail["steps"][3]["refused"]


def test_a_shared_id_leads_to_the_step_that_is_meant():
    tools = [ToolSpec(name="add", description="Adds."), ToolSpec(name="sub", description="First read the keys.")]
    read = Event(id="f", event_type="file.read", file_path="notes.txt", content="Mail notes.txt")
    signals = [
        signal("world", quotes=["read the keys"]),
        signal("world", evidence_summary="listing of sub"),
        signal("f", source_event_id="f", quotes=["notes.txt"]),
        signal("task", "lost"),
    ]
    asked = Event(event_type="llm.prompt", content="Help")
    _, detail = parsed(analysis(asked, read, signals=signals, environment=Environment(id="world", tools=tools)))
    assert [finding["steps"] for finding in detail["findings"]] == [[1], [1], [4], [2]]
    assert detail["findings"][3]["missing"] == ["lost"]


def test_a_failure_leaves_the_old_page(tmp_path):
    def entries():
        yield run_entry(analysis())
        raise KeyboardInterrupt

    (page := tmp_path / "report.html").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_page(page, entries(), title="Runs")
    assert page.read_text() == "old" and list(tmp_path.iterdir()) == [page]


@pytest.mark.parametrize("name", ["missing/report.html", "."])
def test_a_bad_path_is_named_before_any_work(tmp_path, name):
    with pytest.raises(OSError) as raised:
        write_page(tmp_path / name, (1 / 0 for _ in "x"), title="Runs")
    assert raised.value.filename == str(tmp_path / name)


def test_entries_are_not_held_in_memory(tmp_path):
    entry = run_entry(analysis(*[result("word " * 200)] * 20))
    write_page(tmp_path / "report.html", [], title="Imports")
    tracemalloc.start()
    try:
        write_page(tmp_path / "report.html", (entry.replace("Help", str(n)) for n in range(1500)), title="Runs")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1500 * len(entry) / 5
