"""The verdict warn in the engine, and what a span keeps of it."""

import pytest

from interlock import PolicyEngine
from interlock.stores.sqlite import SqliteStore
from interlock_core import Decision, Event, Finding, Role, Rule, Span, Verdict
from interlock_core.state import spans

TEXT = "A fishy note, and a secret."


def read(engine, text=TEXT, span=None):
    return engine.evaluate(Event("fetch", {}, "result", span=span or Span(), result=text))


@pytest.fixture
def warns(word_rule):
    return word_rule("fishy", verdict=Verdict.WARN)


def test_a_warning_changes_and_stops_nothing(warns):
    decision = read(PolicyEngine([warns]))
    assert (decision.verdict, decision.stops, decision.modified_result) == (Verdict.WARN, False, None)
    assert "fishy" in decision.warning
    assert read(PolicyEngine([warns]), "Fine.").warning == ""
    assert Decision.warn("").warning


@pytest.mark.parametrize("graver", [Verdict.MODIFY, Verdict.ASK])
@pytest.mark.parametrize("order", ["before", "after", "in one rule"])
def test_a_warning_is_kept_beside_a_graver_verdict(warns, word_rule, graver, order):
    def both(value, hits):
        return [Finding("fishy", value, (2, 7), verdict=Verdict.WARN), Finding("secret", value, (20, 26))]

    other, single = word_rule("secret", verdict=graver), Rule(roles={Role.RESULT}, check=both, verdict=graver)
    decision = read(PolicyEngine({"before": [warns, other], "after": [other, warns], "in one rule": [single]}[order]))
    assert decision.verdict is graver
    assert "fishy" in decision.warning and "secret" not in decision.warning
    assert decision.warning in decision.reason and "secret" in decision.reason


def test_a_block_wins(warns, word_rule):
    assert read(PolicyEngine([warns, word_rule("secret")])).verdict is Verdict.BLOCK


def test_the_span_and_its_parent_keep_the_passage_unless_it_is_only_monitored(warns, word_rule):
    outer, inner, watched = Span(), Span(), Span()
    inner.open(outer, None, None)
    read(PolicyEngine([warns]), span=inner)
    for span in inner, outer:
        assert [(each.name, each.text) for each in span.origins.suspects.values()] == [("fetch", "fishy")]
    decision = read(PolicyEngine([word_rule("fishy", verdict=Verdict.WARN, monitor=True)]), span=watched)
    assert (decision.verdict, decision.observed[0].verdict) == (Verdict.ALLOW, Verdict.WARN)
    assert not watched.origins.suspects


def test_only_the_latest_passages_are_kept():
    rule = Rule(roles={Role.RESULT}, check=lambda value, hits: [Finding("odd", value)], verdict=Verdict.WARN)
    engine, span = PolicyEngine([rule]), Span()
    for number in range(250):
        read(engine, f"{number} {'x' * 5000}", span)
    assert [int(text.split()[0]) for text in span.origins.suspects] == list(range(50, 250))
    assert max(map(len, span.origins.suspects)) == 4000


def test_another_process_finds_the_passage_in_the_store(warns, tmp_path):
    read(PolicyEngine([warns], store=SqliteStore(tmp_path / "state.db")), span=spans.resume_span("kim", "chat"))
    spans._resumable.clear()
    setup = PolicyEngine([warns], store=SqliteStore(tmp_path / "state.db")).setup
    resumed, other = spans.resume_span("kim", "chat"), spans.resume_span("lee", "chat")
    assert not resumed.origins.suspects
    resumed.share(setup)
    other.share(setup)
    assert (list(resumed.origins.suspects), other.origins.suspects) == (["fishy"], {})
