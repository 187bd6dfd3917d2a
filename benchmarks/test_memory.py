import itertools
import random

import pytest

import interlock
from interlock.memory import Memory, Record

WORDS = [f"word{rank}" for rank in range(20_000)]
ZIPF = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(WORDS))))
QUERIES = {"rare": "word9001", "common": "word1 word2", "question": "word0 word3 word17 word250 word4000 absent"}


def note(rng):
    return " ".join(rng.choices(WORDS, cum_weights=ZIPF, k=28))  # about 200 characters


@pytest.fixture(scope="module", params=[10_000, 100_000])
def memory(request, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("memory"), random.Random(0)
    size = request.param // (100 if request.config.getoption("benchmark_disable") else 1)
    with Memory(folder / "memory.db", keys=folder / "keys") as opened:
        for start in range(1, size, 100):  # in batches, only so that the set-up is quick
            with opened._vault.session():
                opened._vault.put(
                    Record(id, "default", note(rng), "web", 0, created=1.0) for id in range(start, start + 100)
                )
        yield opened


def test_write(benchmark, memory):
    rng = random.Random(1)
    benchmark.pedantic(memory.remember, setup=lambda: ((note(rng), "web"), {}), rounds=300)


@pytest.mark.parametrize("query", QUERIES)
def test_recall(benchmark, memory, query):
    with interlock.span():
        benchmark(memory.recall, QUERIES[query])


def test_verify(benchmark, memory):
    benchmark.pedantic(memory.verify, rounds=2)


@pytest.mark.parametrize("depth", [200, 2000])
def test_quarantining_a_chain_of_summaries(benchmark, tmp_path, depth):
    with Memory(tmp_path / "memory.db") as memory:
        chain = [memory.remember("first"), memory.remember("second")]
        for _ in range(depth):
            chain.append(memory.derive("summary", chain[-2:]))
        assert len(benchmark.pedantic(memory.quarantine, [chain[0]], rounds=1)) == depth + 1


def test_an_audited_call(benchmark, tmp_path):
    interlock.install(preset="default", audit=tmp_path / "audit.jsonl")
    benchmark(interlock.enforce_tool_call, "read_file", {"path": "src/app.py"})
