"""A warning never denies or replaces anything, and each agent's model is told of it once."""

import pytest

from .agents import SHELLS, hook, message

POLICY = """
[[rules]]
id = "odd"
keywords = ["fishy"]
roles = ["command", "result"]
verdict = "warn"

[[rules]]
id = "codename"
keywords = ["bluebird"]
roles = ["result"]
verdict = "rewrite"

[[rules]]
id = "doubt"
keywords = ["doubtful"]
verdict = "ask"
"""


@pytest.fixture
def options(policy_file):
    return "--policy", policy_file(POLICY)


def context(answer):
    """The notice, from an answer that holds nothing else."""
    said = dict(answer.get("hookSpecificOutput", answer))
    said.pop("hookEventName", None)
    assert len(answer) == 1 and said.keys() in ({"additionalContext"}, {"additional_context"})
    return said.popitem()[1]


@pytest.mark.parametrize("agent", SHELLS)
def test_a_result(agent, options):
    said = context(hook(agent, "result", text="A fishy note.", options=options))
    assert said.startswith("[Interlock] Warning. odd:") and "cannot hide" not in said and said.endswith("with care.")
    assert "odd:" in str(hook(agent, "result", text="A fishy bluebird.", options=options))


@pytest.mark.parametrize("agent", SHELLS)
def test_a_call(agent, options):
    call = hook(agent, "call", None, {"command": "echo fishy"}, options=options)
    (told,) = filter(None, [call, hook(agent, "result", text="Done.", options=options)])
    assert "odd:" in context(told) and (told is call) == (agent == "claude-code")
    assert hook(agent, "result", text="Done.", options=options) is None


def test_a_call_that_the_user_is_asked_about(options):
    assert "ask" in str(hook("claude-code", "call", None, {"command": "echo fishy doubtful"}, options=options))
    assert "odd:" in context(hook("claude-code", "result", text="Done.", options=options))


def test_a_file_that_cursor_reads(options):
    given = message("cursor", "call") | {"hook_event_name": "beforeReadFile", "file_path": "/a.md", "content": "fishy"}
    assert hook("cursor", given, options=options) is None
    said = context(hook("cursor", "result", "Read", {"file_path": "/a.md"}, "{}", options=options))
    assert "odd:" in said and "cannot hide" not in said
