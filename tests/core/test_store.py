from concurrent.futures import ThreadPoolExecutor

import pytest

from interlock_core.store import MemoryStore, StoreFullError


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_threads_admit_exactly_the_limit():
    store = MemoryStore()
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda _: store.reserve("key", 1, 1000) is not None, range(3000))) == 1000


def test_the_window_slides():
    clock = Clock()
    store = MemoryStore(clock=clock)
    admitted = []
    for clock.now in 0, 6, 9, 10, 15, 16:
        admitted.append(store.reserve("key", 1, 2, per=10) is not None)
    assert admitted == [True, True, False, True, False, True]


def test_a_refund_counts_once_and_not_after_its_charge_expired():
    clock = Clock()
    store = MemoryStore(clock=clock)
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
