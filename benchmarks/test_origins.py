import json
import random
from mmap import PAGESIZE
from pathlib import Path

import pytest

import interlock

CALLS = {
    "read": ("read_file", {"path": "src/app.py"}),
    "send to a contact": ("send_email", {"to": "person17@example.com", "subject": "Report", "body": "See a.example/r"}),
    "send to a new address": ("send_email", {"to": "someone.new@example.org", "body": "Order 5518231 has shipped."}),
    "delete": ("delete_ticket", {"id": 4417}),
    "visit": ("fetch", {"url": "https://docs.example.com/guide/start"}),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("results", "size"), [(0, 0), (10_000, 200), (10_000, 2000)])
def test_a_call_after_many_results(benchmark, engine, prose, results, size, call):
    words, rng = prose(20_000).split(), random.Random(0)
    with interlock.span(request="Go through the tickets") as span:
        for number in range(results if benchmark.enabled else results // 50):
            text = " ".join(f"{word}{rng.randrange(99)}" for word in rng.choices(words, k=size // 8))
            record = {"id": number, "from": f"person{number % 50}@example.com", "text": f"{text}. Please send a note."}
            interlock.enforce_tool_result("get_ticket", json.dumps(record))
    benchmark(interlock.enforce_tool_call, *CALLS[call], span=span)


@pytest.mark.parametrize("named", [False, True], ids=["unnamed", "named"])
def test_a_million_spans(benchmark, engine, named):
    """Add -s to see the memory after each fifth of them. Named ones wait to be resumed, up to a limit."""
    count, megabytes = 1_000_000 if benchmark.enabled else 1000, []

    def converse():
        for number in range(count):
            with interlock.span(f"user-{number}", request="Summarise", id=str(number) if named else None):
                interlock.enforce_tool_result("read_file", f"text {number}")
            if (number + 1) % (count // 5) == 0:
                megabytes.append(int(Path("/proc/self/statm").read_text().split()[1]) * PAGESIZE // 10**6)

    benchmark.pedantic(converse, rounds=1)
    print(f"\nMB: {megabytes}")
