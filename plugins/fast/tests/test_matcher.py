from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import interlock
from interlock_core import Event, PolicyEngine, aho_corasick, hookimpl
from interlock_core.plugins.registry import Registry, installed_registry
from interlock_fast import WARM_UP_BYTES, after_warm_up, hyperscan_matcher

pytest.importorskip("hyperscan", reason="there is no Hyperscan wheel for this machine")

BYTES = st.lists(st.sampled_from(b"ab \0.\\\xc3\xa9"), min_size=1, max_size=5).map(bytes)
DECLARED = [e for pack in installed_registry().all for d in pack.detectors for e in (*d.fires, *d.passes)]
FRAGMENTS = [text for e in DECLARED for text in (*e.args.values(), e.result) if isinstance(text, str)]


def engine_with(matcher):
    packs = Registry({"fast": SimpleNamespace(CONTRACT=1, interlock_matcher=hookimpl(lambda: matcher))})
    return PolicyEngine(interlock.preset("default"), registry=packs)


ENGINES = engine_with(aho_corasick), engine_with(hyperscan_matcher)


@settings(derandomize=True, deadline=None)
@given(st.sets(BYTES, min_size=1), st.lists(BYTES).map(b"".join))
def test_both_matchers_find_the_same(keywords, text):
    payloads = {keyword: keyword for keyword in keywords}
    ours, theirs = (sorted(make(payloads)(text.decode("latin-1"))) for make in (aho_corasick, hyperscan_matcher))
    assert ours == theirs


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=4).map(" ".join))
def test_verdicts_are_identical(text):
    for action, args in ("bash", {"command": text}), ("send", {"text": text}), ("read_file", {"path": text}):
        assert ENGINES[0].evaluate(Event(action, args)) == ENGINES[1].evaluate(Event(action, args))
    first, second = (engine.evaluate(Event("fetch", phase="result", result=text)) for engine in ENGINES)
    assert first == second


def test_threads_share_a_matcher_through_its_warm_up():
    find, text = after_warm_up({b"needle": 1}), "hay " * (WARM_UP_BYTES // 40) + "needle"
    with ThreadPoolExecutor(8) as pool:
        assert set(map(tuple, pool.map(find, [text] * 200))) == {((len(text) - 1, 1),)}
