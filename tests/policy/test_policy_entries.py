"""An entry that loads does what it says."""

import os
import subprocess
import sys

import pytest

import interlock
from interlock import Blocked, PolicyEngine, PolicyError, enforce_tool_call, enforce_tool_result, only_for
from interlock.detectors import call_rate_limiter
from interlock.stores.sqlite import SqliteStore


def passes(tool, args=None):
    try:
        enforce_tool_call(tool, args or {})
    except Blocked:
        return False
    return True


@pytest.mark.parametrize(
    ("policy", "stopped", "free"),
    [
        ('[detectors.tool_denylist]\ndenied = ["delete_*"]', ["delete_user"], ["undelete_user"]),
        ('[detectors.tool_denylist]\ndenied = [" delete_user "]', ["delete_user"], ["delete"]),
        ('[detectors.tool_allowlist]\nallowed = ["get_*", "a[1]"]', ["set_user"], ["get_user", "a[1]"]),
        ('[detectors.sequence]\nnever = [["crm_*", "post_*"]]', ["post_note"], ["post_note", "crm_find"]),
        ('[detectors.mcp_trust_registry]\ntrusted = ["acme-*"]', ["mcp__other__get"], ["mcp__acme-docs__get"]),
    ],
)
def test_tools_are_named_by_globs(policy_file, policy, stopped, free):
    interlock.install(policy=policy_file(policy))
    assert all(map(passes, free))
    assert not any(map(passes, stopped))


def test_a_declaration_may_cover_many_tools(policy_file):
    policy = 'extends = ["coding"]\n[tools."queue_*"]\neffects = ["executes"]\nroles = { job = "command" }'
    interlock.install(policy=policy_file(policy))
    assert not passes("queue_build", {"job": "rm -rf /"})
    assert passes("find_build", {"job": "rm -rf /"})


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ('[detectors.tool_denylist]\ndenied = ["a, b"]', "more than one tool's name"),
        ('[[rules]]\nid = "x"\nkeywords = ["k"]\ntools = ["a|b"]', "more than one tool's name"),
        ('extends = ["coding"]\nstate = "$HOME/s.db"', r"write \$HOME as \$\{HOME\}"),
        ('extends = ["coding"]\naudit = "${NO_SUCH_NAME}/a"', "NO_SUCH_NAME is not set"),
        ('packs = ["limits"]\nadd = ["call_rate_limiter"]\naudit = "a"', "audit needs a pack that masks a credential"),
    ],
)
def test_what_cannot_work_is_refused(policy_file, policy, cause):
    with pytest.raises(PolicyError, match=cause):
        interlock.load_policy(policy_file(policy))


def test_variables_are_expanded_in_every_path(policy_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PLACE", str(tmp_path))
    policy_file('add = ["sensitive_path"]', "base.toml")
    policy = """extends = ["${PLACE}/base.toml"]
        state = "${PLACE}/s.db"
        audit = "${PLACE}/a.jsonl"
        keys = "${PLACE}/keys"
        detectors.sensitive_path.sensitive_paths = ["${PLACE}/private"]
        exceptions = [{ detector = "sensitive_path", path = "${PLACE}/private/open" }]"""
    interlock.install(policy=policy_file(policy))
    assert not passes("read_file", {"path": f"{tmp_path}/private/a"})
    assert passes("read_file", {"path": f"{tmp_path}/private/open"})
    assert {"s.db", "a.jsonl", "keys"} <= set(os.listdir(tmp_path))


@pytest.mark.parametrize("args", [{"id": 123456789}, {"ids": [1, 123456789]}, {"q": '{"id": 123456789}'}])
@pytest.mark.parametrize("rule", ["pattern = '\\d{9}'", 'keywords = ["123456789"]'])
def test_numbers_are_seen(policy_file, rule, args):
    interlock.install(policy=policy_file(f'[[rules]]\nid = "long"\n{rule}'))
    assert not passes("find", args)
    assert passes("find", {"id": 12345678, "exact": True})


@pytest.mark.parametrize("result", [{"id": 123456789, "n": 1}, [123456789], '{"id": 123456789, "n": 1}'])
def test_numbers_are_masked(policy_file, result):
    rule = "id = 'long'\npattern = '\\d{9}'\nroles = ['result']\nverdict = 'rewrite'"
    interlock.install(policy=policy_file(f"[[rules]]\n{rule}"))
    masked = enforce_tool_result("find", result)
    assert str(masked).replace("'", '"') == str(result).replace("'", '"').replace("123456789", '"[REDACTED]"')


@pytest.mark.parametrize("typed", ["'", "’"])
@pytest.mark.parametrize("written", ["'", "’"])
def test_either_apostrophe_matches_the_other(policy_file, typed, written):
    interlock.install(policy=policy_file(f'[[rules]]\nid = "x"\nkeywords = ["ann{typed}s plan"]'))
    assert not passes("post", {"text": f"Ann{written}s plan"})


def test_an_edited_limit_keeps_what_was_spent(policy_file):
    def spend(budget):
        interlock.install(policy=policy_file(f'state = "s.db"\n[detectors.cost_budget]\nbudget = {budget}'))
        return sum(passes("buy", {"cost": 1}) for _ in range(20))

    assert [spend(10), spend(5), spend(12), spend(10)] == [10, 0, 2, 0]


def test_two_budgets_of_one_detector_count_apart(tmp_path):
    for tool, expected in ("b", 3), ("a", 2), ("b", 0):
        rules = [only_for({"a"}, call_rate_limiter(2)), only_for({"b"}, call_rate_limiter(3))]
        interlock.install(engine=PolicyEngine(rules, store=SqliteStore(tmp_path / "s.db")))
        assert sum(passes(tool) for _ in range(5)) == expected


@pytest.mark.parametrize(
    "use",
    [
        "interlock.enforce_tool_call('run_shell', {'command': 'ls'})",
        "interlock.enforce_tool_call('run_shell', {'command': 'mkfs.ext4 /dev/nonexistent'})",
        "interlock.enforce_tool_call('run_shell', 'not a mapping')",
        "interlock.memory.Memory('m.db').remember('A note')",
        "main(['scan', 'events.jsonl', 'run.json', '--policy', 'p.toml', '--html', 'r.html'])",
    ],
)
def test_an_unlisted_pack_never_loads(tmp_path, use):
    files = {
        "stray.py": "CONTRACT = 1\nopen('loaded', 'w')",
        "stray-1.dist-info/entry_points.txt": "[interlock]\nstray = stray\n",
        "p.toml": 'packs = ["execution", "secrets"]\nadd = ["destructive_command"]\naudit = "a.jsonl"',
        "events.jsonl": '{"action": "run_shell", "args": {"command": "mkfs.ext4 /dev/nonexistent"}}',
        "run.json": '{"id": "r", "user": "Hello", "steps": [{"action": "get", "args": {}, "result": "Hi"}]}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    program = f"""import contextlib, sys, interlock, interlock.cli
def main(words):
    sys.argv[1:] = words
    interlock.cli.main()
interlock.install(policy="p.toml")
with contextlib.suppress(interlock.Blocked, SystemExit):
    {use}
print("done")"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("done\n")
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize("prefix", ["", "mcp__pay__", "MCP:", "mcp_my_pay_"])
def test_an_mcp_tool_is_named_with_or_without_its_prefix(policy_file, prefix):
    policy = """extends = ["coding"]
        detectors.tool_denylist.denied = ["refund_*"]
        tools."job_*" = { effects = ["executes"], roles = { job = "command" } }
        exceptions = [{ detector = "sensitive_path", tool = "read_file", path = "tests/.env" }]"""
    interlock.install(policy=policy_file(policy))
    assert not passes(f"{prefix}refund_order")
    assert not passes(f"{prefix}job_add", {"job": "git clean -fdx"})
    assert passes(f"{prefix}read_file", {"path": "tests/.env"})


def test_an_allowlist_admits_no_other_servers_tool_of_the_same_name(policy_file):
    interlock.install(policy=policy_file('detectors.tool_allowlist.allowed = ["Read"]'))
    assert not passes("mcp__other__Read")
