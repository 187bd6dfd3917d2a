from dataclasses import replace

import pytest

from interlock_core import Decision, Event, Finding, Pattern, PolicyEngine, PolicyError, Role, Rule, Run, State, Verdict


def decide(rules, args, **settings):
    return PolicyEngine(rules, **settings).evaluate(Event("send", args))


def nested(depth, leaf):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def test_a_finding_has_its_argument_and_span(word_rule):
    decision = decide([word_rule(advice="Leave it out.")], {"rows": [{"note": "a FORBIDDEN word"}]})
    assert decision.reason == "word: forbidden (in rows[0].note). Leave it out."
    assert decision.attributed_to == "rows[0].note"
    assert decision.findings[0].place[1:] == (2, 11)


def test_later_rules_see_earlier_rewrites(word_rule):
    mask = word_rule(verdict=Verdict.MODIFY, mask="second")
    assert decide([mask, word_rule()], {"text": "forbidden"}).modified_args == {"text": "second"}
    assert decide([mask, word_rule("second")], {"text": "forbidden"}).verdict is Verdict.BLOCK
    assert decide([word_rule("second"), mask], {"text": "forbidden"}).verdict is Verdict.MODIFY


def test_a_block_wins_over_an_earlier_ask(word_rule):
    assert decide([lambda event: Decision.ask("sure?"), word_rule()], {"text": "forbidden"}).policy_id == "word"


def test_an_ask_keeps_rewrites_for_its_approval(word_rule):
    decision = decide([word_rule(verdict=Verdict.MODIFY), lambda event: Decision.ask("sure?")], {"text": "forbidden"})
    assert (decision.verdict, decision.modified_args) == (Verdict.ASK, {"text": "[REDACTED]"})


def test_plain_rewrites_are_merged_and_the_event_is_left_alone():
    args = {"a": 1, "b": 2}
    decision = decide([lambda e: Decision.modify({"a": 5}), lambda e: Decision.modify({"b": e.args["a"] + 1})], args)
    assert (decision.modified_args, args) == ({"a": 5, "b": 6}, {"a": 1, "b": 2})


def test_a_monitor_only_rule_changes_nothing(word_rule):
    decision = decide([word_rule(monitor=True)], {"text": "forbidden"})
    assert (decision.verdict, [seen.verdict for seen in decision.observed]) == (Verdict.ALLOW, [Verdict.BLOCK])


def test_a_rule_that_raises_blocks_and_is_named_without_its_message():
    def fragile(event):
        raise KeyError("hunter2")

    decision = decide([fragile], {})
    assert decision.verdict is Verdict.BLOCK
    assert decision.reason.startswith("fragile: the guard failed (it raised KeyError)")
    assert "hunter2" not in decision.reason


@pytest.mark.parametrize("answer", [True, False, "block", Decision.modify_result("for the wrong phase")])
def test_a_rule_with_a_wrong_answer_blocks(answer):
    assert decide([lambda event: answer], {}).failed


def test_a_misspelt_phase_is_refused(word_rule):
    def rule(event):
        return None

    rule.phase = "results"
    with pytest.raises(PolicyError, match="'results'"):
        PolicyEngine([rule])
    assert PolicyEngine([word_rule()]).evaluate(Event("x", phase="reslt")).verdict is Verdict.BLOCK


def test_a_missing_reader_stops_the_policy_from_loading(word_rule):
    with pytest.raises(PolicyError, match="word needs the reader 'cobol'"):
        PolicyEngine([word_rule(readers=["cobol"])])


def test_cyclic_and_deep_data_is_refused_by_the_limit_name(word_rule):
    cyclic = {}
    cyclic["self"] = cyclic
    for data in cyclic, nested(10_000, "x"), "[" * 10_000 + "]" * 10_000:
        decision = decide([word_rule()], {"data": data})
        assert decision.verdict is Verdict.BLOCK
        assert "max_depth" in decision.reason


def test_data_just_inside_the_limits_is_checked_whole(word_rule):
    assert decide([word_rule()], {"data": nested(199, "forbidden")}).policy_id == "word"
    assert decide([word_rule()], {"data": nested(200, "forbidden")}).policy_id == "unchecked"
    assert decide([word_rule()], {"data": nested(250, "forbidden")}, max_depth=300).policy_id == "word"
    assert decide([word_rule()], {"text": "x" * 31_000_000 + " forbidden"}).policy_id == "word"


@pytest.mark.parametrize("data", ["x" * 2000, "é" * 600, b"x" * 2000, [0] * 1000, ["x" * 100] * 20])
def test_oversized_data_is_refused_by_the_limit_name(word_rule, data):
    assert "max_bytes (1000)" in decide([word_rule()], {"data": data}, max_bytes=1000).reason


def test_shared_references_cannot_multiply_the_work(word_rule):
    data = []
    for _ in range(60):
        data = [data, data]
    assert "max_bytes" in decide([word_rule()], {"data": data}, max_bytes=100_000).reason


def test_lone_surrogates_are_checked(word_rule):
    assert decide([word_rule()], {"text": "\ud800 forbidden \udfff"}).policy_id == "word"
    assert decide([word_rule()], {"text": "\ud800 fine"}).verdict is Verdict.ALLOW


def test_a_generator_argument_is_refused_unused(word_rule):
    lines = (line for line in ["forbidden"])
    assert "pass a list" in decide([word_rule()], {"lines": lines}).reason
    assert list(lines) == ["forbidden"]


@pytest.mark.parametrize("text", ["İİİ ẞ forbidden", "禁止forbidden语", "x\\nforbidden", "_forbidden_", "FORBİDDEN"])
def test_the_scan_keeps_offsets_and_loses_nothing(word_rule, text):
    fast, slow = (decide([word_rule()], {"text": text}, prefilter=on) for on in (True, False))
    assert fast == slow
    assert fast.findings[0].place[1:] == slow.findings[0].place[1:]


def test_a_run_wakes_a_pattern_that_has_no_keyword():
    rule = Rule(roles={Role.CONTENT}, patterns=[Pattern(r"(?<!\d)\d{4}(?!\d)", [Run("0123456789", 4)])])
    assert [found.span for found in decide([rule], {"text": "é 123 4567 89012 3456"}).findings] == [(6, 10), (17, 21)]


@pytest.mark.parametrize("command", ["r'm' x", 'r""m x', "r\\m x", "r\\\nm x", "C:\\bin\\rm x"])
def test_quotes_do_not_hide_a_keyword_in_a_command(command):
    rule = Rule(roles={Role.COMMAND}, keywords=[" rm "], check=lambda value, hits: [Finding("rm", value)])
    assert decide([rule], {"command": command}).verdict is Verdict.BLOCK
    assert decide([rule], {"command": "format 'arm'"}).verdict is Verdict.ALLOW


def test_a_charge_is_refunded_when_a_later_rule_blocks_even_through_a_wrapper(word_rule):
    state = State("test")
    limiter = Rule(judge=lambda event: None if state.reserve(event, "all", 1) else Finding("over"))
    engine = PolicyEngine([lambda event: limiter(replace(event, action="other")), word_rule()])
    verdicts = [engine.evaluate(Event("send", {"text": text})).policy_id for text in ("forbidden", "a", "b")]
    assert verdicts == ["word", None, "rule"]
