from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from interlock import Event, PolicyError, load_policy
from interlock.sqlite_store import SqliteStore
from interlock_core.store import MemoryStore, StoreFullError


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(params=["memory", "sqlite"])
def store(request, clock, tmp_path):
    if request.param == "memory":
        yield MemoryStore(clock=clock)
    else:
        with closing(SqliteStore(tmp_path / "state.db", clock)) as opened:
            yield opened


def test_values_are_updated_expire_and_are_deleted(store, clock):
    assert store.update("a", lambda old: [old, "é"], ttl=5) == store.get("a") == [None, "é"]
    store.update("b", lambda old: 0)
    clock.now = 5
    assert (store.get("a"), store.get("b")) == (None, 0)
    assert store.update("b", lambda old: None) is store.get("b") is None


def test_a_policy_keeps_its_budget_across_restarts(policy_file):
    path = policy_file('state = "state.db"\n[detectors.call_rate_limiter]\nlimit = 2')
    verdicts = []
    for _ in range(3):
        with closing((engine := load_policy(path)).setup.store):
            verdicts.append(engine.evaluate(Event("x")).verdict.word)
    assert verdicts == ["allow", "allow", "block"]


def test_a_file_of_another_kind_is_refused_untouched(tmp_path):
    (tmp_path / "notes").write_text("not a database, but someone's notes")
    with pytest.raises(PolicyError, match="cannot be used for state"):
        SqliteStore(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "not a database, but someone's notes"


def test_threads_admit_exactly_the_limit(store):
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: store.reserve("key", 1, 200) is not None, range(600))) == 200


def test_the_window_slides(store, clock):
    admitted = []
    for clock.now in 0, 6, 9, 10, 15, 16:
        admitted.append(store.reserve("key", 1, 2, per=10) is not None)
    assert admitted == [True, True, False, True, False, True]


def test_a_refund_counts_once_and_not_after_its_charge_expired(store, clock):
    store.reserve("key", 1, 2, per=100)
    refund = store.reserve("key", 1, 2, per=100)
    refund()
    refund()
    assert [store.reserve("key", 1, 2, per=100) is not None for _ in range(2)] == [True, False]


def test_expired_keys_make_room_but_a_live_budget_is_never_evicted():
    clock = Clock()
    store = MemoryStore(max_keys=3000, clock=clock)
    store.reserve("live", 1, 1)
    for clock.now in range(20_000):
        store.update(f"idle {clock.now}", lambda _: 1, ttl=10)
    with pytest.raises(StoreFullError):
        for number in range(3000):
            store.reserve(f"other {number}", 1, 1)
    assert store.reserve("live", 1, 1) is None
