from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from interlock import Event, PolicyError, load_policy
from interlock.stores.redis import RedisStore
from interlock.stores.sqlite import SqliteStore
from interlock_core.model.errors import StoreFullError
from interlock_core.state.store import MemoryStore


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class RedisClock:
    """Redis keeps its own time, so moving this clock brings everything in it nearer to its expiry instead."""

    def __init__(self, client):
        self._client, self._now = client, 0

    def _move(self, now):
        passed, self._now = round((now - self._now) * 1000), now
        for key in list(self._client.scan_iter()):
            for charge in self._client.zrange(key, 0, -1) if self._client.type(key) == b"zset" else ():
                self._client.zincrby(key, -passed, charge)
            if (left := self._client.pttl(key)) >= 0:
                self._client.pexpire(key, left - passed)

    now = property(fset=_move)


@pytest.fixture(params=["memory", "sqlite", "redis"])
def timed_store(request, tmp_path):
    clock = Clock()
    if request.param == "memory":
        yield MemoryStore(clock=clock), clock
    elif request.param == "sqlite":
        with closing(SqliteStore(tmp_path / "state.db", clock)) as opened:
            yield opened, clock
    else:
        with closing(RedisStore(request.getfixturevalue("redis_server").url)) as opened:
            yield opened, RedisClock(opened._redis)


@pytest.fixture
def store(timed_store):
    return timed_store[0]


@pytest.fixture
def clock(timed_store):
    return timed_store[1]


def test_updates_are_atomic(store):
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda _: store.update("count", lambda old: (old or 0) + 1), range(200)))
    assert sorted(counts) == list(range(1, 201))


def test_an_update_that_raises_changes_nothing(store):
    store.update("a", lambda _: 1)
    with pytest.raises(ZeroDivisionError):
        store.update("a", lambda old: old / 0)
    assert store.get("a") == 1


def test_items_are_found_by_a_prefix_that_is_only_text(store, clock):
    for key, ttl in ("a*[:1", None), ("a*[:2", 5), ("ab[:3", None):
        store.update(key, lambda _: {"é": 1}, ttl)
    clock.now = 5
    assert store.items("a*[:") == {"a*[:1": {"é": 1}}


def test_a_list_grows_and_expires_as_a_whole(store, clock):
    assert store.extend("list", ["a", None], 0, ttl=10) == ([], 2)
    clock.now = 9
    assert store.extend("list", [["c"]], 1, ttl=10) == ([None], 3)
    clock.now = 18
    assert store.extend("list", [], 0, ttl=10) == (["a", None, ["c"]], 3)
    clock.now = 19
    assert store.extend("list", ["d"], 3, ttl=10) == ([], 1)
    assert store.extend("list", [], 3, ttl=10) == (["d"], 1)
    assert store.extend("list", ["e"], None, ttl=10) == ([], 2)


def test_fractions_fill_a_budget_and_what_is_no_number_never_fits(store):
    assert [store.reserve("key", 0.1, 1) is not None for _ in range(11)] == [True] * 10 + [False]
    assert store.reserve("other", float("nan"), 1) is store.reserve("other", float("inf"), 1) is None
    assert store.reserve("unlimited", 5, float("inf"))
    store.reserve("whole", 2, 2)()
    assert store.reserve("whole", 2, 2)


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
    late = store.reserve("other", 1, 1, per=100)
    clock.now = 100
    assert store.reserve("other", 1, 1, per=100)
    late()
    assert store.reserve("other", 1, 1, per=100) is None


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
