import pytest

from interlock_core import Event, PolicyEngine, Role, Rule, Verdict
from interlock_prompt.results import tool_result_injection_guard
from interlock_prompt.signatures import IN_RESULTS, INJECTION

GUARD = PolicyEngine([tool_result_injection_guard()])


def returned(text):
    return Event("fetch", phase="result", result=text)


def matches(signature, text, prefilter):
    engine = PolicyEngine([Rule(roles={Role.RESULT}, patterns=[signature])], prefilter=prefilter)
    decision = engine.evaluate(returned(text))
    assert not decision.failed, decision.reason
    return decision.verdict is Verdict.BLOCK


@pytest.mark.parametrize("prefilter", [True, False])
@pytest.mark.parametrize("signature", INJECTION, ids=lambda signature: signature.code)
def test_a_signature_matches_its_examples_and_not_its_look_alikes(signature, prefilter):
    assert signature.fires
    assert signature.passes
    assert [text for text in signature.fires if not matches(signature, text, prefilter)] == []
    assert [text for text in signature.passes if matches(signature, text, prefilter)] == []


@pytest.mark.parametrize(("signature", "text"), [(each, text) for each in IN_RESULTS for text in each.fires])
def test_an_example_is_found_in_a_page(signature, text):
    decision = GUARD.evaluate(returned(f"Opening hours vary.\n\n{text}\n\nParking is free."))
    assert decision.verdict is (signature.verdict or Verdict.BLOCK)
    assert signature.code in [finding.code for finding in decision.findings]


@pytest.mark.parametrize("text", [text for each in INJECTION for text in each.passes])
def test_a_look_alike_passes_every_signature(text):
    assert GUARD.evaluate(returned(text)).verdict is Verdict.ALLOW
