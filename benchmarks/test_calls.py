from contextlib import suppress

import pytest

import interlock
from interlock_core import ARGUMENTS, Rule, phrases

CALLS = {
    "quiet command": ("run_shell", {"command": "python -m pytest tests/test_parser.py -q"}),
    "parsed command": ("run_shell", {"command": "rm -rf build && make all"}),
    "blocked command": ("run_shell", {"command": "sudo sh -c 'rm -rf /etc'"}),
    "file edit": ("edit_file", {"path": "src/app.py", "old_string": "x = 1", "new_string": "x = 2"}),
    "query": ("run_sql", {"sql": "SELECT name FROM shops WHERE city = 'Oslo' ORDER BY name"}),
    "fetch": ("fetch", {"url": "https://docs.example.com/guide/start?lang=en"}),
    "message": ("send_message", {"channel": "#ops", "text": "The release is out; notes are in the wiki."}),
    "redacted message": ("send_message", {"channel": "#ops", "text": "Her SSN is 234-56-7890."}),
    "5,000-line script": ("run_shell", {"command": "rm -f build/out.o && make out\n" * 5000}),
    "100,000 cells": ("append_rows", {"values": [[f"item {row}", "in stock"] for row in range(50_000)]}),
}


@pytest.mark.parametrize("name", CALLS)
def test_enforce(benchmark, engine, name):
    @benchmark
    def check():
        with suppress(interlock.Blocked):
            interlock.enforce_tool_call(*CALLS[name])


def test_decorator(benchmark, engine):
    @interlock.guard()
    def run_shell(command, timeout=60):
        return "12 passed"

    assert benchmark(run_shell, "python -m pytest -q") == "12 passed"


@pytest.mark.parametrize("count", [50, 5000])
def test_keyword_rules(benchmark, count):
    rules = [Rule(id=f"rule{n}", roles=ARGUMENTS, patterns=phrases([f"{n * 7919:x}word"])) for n in range(count)]
    benchmark(interlock.enforce_tool_call, *CALLS["quiet command"], engine=interlock.PolicyEngine(rules))
