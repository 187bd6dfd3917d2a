import asyncio
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import interlock
from interlock import Blocked, Decision, PolicyEngine, PolicyError, Verdict, enforce_tool_call, span
from interlock.detectors import write_action_limiter
from interlock_core import Role


def ask(event):
    return Decision.ask("sure?")


def test_with_no_policy_everything_passes_with_one_warning():
    with pytest.warns(RuntimeWarning, match="no policy") as caught:
        assert enforce_tool_call("a", None) == {}
        assert enforce_tool_call("b", {"x": 1}) == {"x": 1}
    assert len(caught) == 1


def test_a_failed_install_leaves_the_process_closed():
    with pytest.raises(PolicyError, match="did you mean 'coding'"):
        interlock.install(preset="codng")
    with pytest.raises(Blocked, match="the policy did not load"):
        enforce_tool_call("a", {})


def test_an_uncalled_factory_is_not_taken_for_a_rule():
    with pytest.raises(TypeError, match="call a detector's factory"):
        interlock.install([write_action_limiter])


def test_bad_input_is_refused_clearly():
    with pytest.raises(ValueError, match="'observe'"):
        enforce_tool_call("a", {}, engine=PolicyEngine(), enforcement="observe")
    with pytest.raises(Blocked, match="must be a mapping") as blocked:
        enforce_tool_call("a", '{"x": 1}', engine=PolicyEngine())
    assert pickle.loads(pickle.dumps(blocked.value)).decision == blocked.value.decision


def test_a_result_knows_the_arguments_of_its_call():
    seen = []

    def rule(event):
        seen.append(event.args)

    rule.phase = "result"
    interlock.install([rule])
    with span():
        enforce_tool_call("fetch", {"url": "a"})
        interlock.enforce_tool_result("fetch", "x")
        interlock.enforce_tool_result("fetch", "x", arguments={"url": "b"})
    assert seen == [{"url": "a"}, {"url": "b"}]


async def test_a_listing_loses_its_refused_tools(word_rule):
    engine = PolicyEngine([word_rule(roles={Role.DESCRIPTION})])
    tools = [{"name": "a", "inputSchema": {"properties": {"x": {"description": "forbidden"}}}}, {"name": "b"}]
    assert interlock.enforce_tool_listing("server", tools, engine=engine) == [{"name": "b"}]
    assert await interlock.enforce_tool_listing_async("server", tools, engine=engine) == [{"name": "b"}]


def test_spans_resume_under_the_same_principal_only():
    with span("ann", request="first", id="c1"):
        pass
    with span("ann", request="second", id="c1") as resumed, span() as inner, span("bob", id="c1") as other:
        assert resumed.requests == ["first", "second"]
        assert (inner.principal, inner.user_said("FIRST")) == ("ann", True)
        assert (other.requests, other.parent_principal) == ([], "ann")


async def test_tasks_and_threads_keep_their_spans():
    seen = []
    interlock.install([lambda event: seen.append((event.args["who"], event.principal))])

    async def converse(who):
        with span(who) as own:
            await asyncio.sleep(0)
            await interlock.enforce_tool_call_async("a", {"who": who})
            with ThreadPoolExecutor() as pool:
                pool.submit(enforce_tool_call, "a", {"who": who}, span=own).result()

    await asyncio.gather(converse("ann"), converse("bob"))
    assert sorted(seen) == [("ann", "ann")] * 2 + [("bob", "bob")] * 2


@pytest.fixture(params=["sync", "async"])
def call(request):
    if request.param == "sync":
        return enforce_tool_call
    return lambda *args: asyncio.run(interlock.enforce_tool_call_async(*args))


async def agree(event, decision):
    return True


@pytest.mark.parametrize("approver", [lambda event, decision: True, agree])
def test_an_approved_call_goes_ahead_with_its_rewrites(call, approver, word_rule):
    interlock.install([ask, word_rule(verdict=Verdict.MODIFY)], approver=approver)
    assert call("send", {"text": "forbidden"}) == {"text": "[REDACTED]"}


@pytest.mark.parametrize(
    ("approver", "why"),
    [
        (None, "needs the user's approval"),
        (lambda event, decision: False, "declined"),
        (lambda event, decision: "no", "declined"),
        (lambda event, decision: 1 / 0, "raised ZeroDivisionError"),
        (lambda event, decision: threading.Event().wait(), "did not answer"),
        (lambda event, decision: asyncio.sleep(3600), "did not answer"),
    ],
)
def test_anything_but_approval_denies_and_refunds(call, approver, why):
    rules = [write_action_limiter(1), interlock.only_for({"risky"}, ask)]
    interlock.install(rules, approver=approver, approval_timeout=0.05 if "answer" in why else 60)
    with pytest.raises(Blocked, match=why):
        call("risky", {})
    assert call("update", {}) == {}


def test_audit_sees_every_decision_and_its_failure_blocks(word_rule):
    seen = []
    interlock.install([word_rule()], audit=lambda event, decision: seen.append(decision))
    enforce_tool_call("send", {"text": "fine"})
    enforce_tool_call("send", {"text": "forbidden"}, enforcement="monitor")
    assert [(each.verdict, len(each.observed)) for each in seen] == [(Verdict.ALLOW, 0), (Verdict.ALLOW, 1)]
    interlock.install([], audit=lambda event, decision: 1 / 0)
    with pytest.raises(Blocked, match="could not be recorded"):
        enforce_tool_call("send", {})


def test_a_first_decision_imports_no_heavy_library():
    script = """if True:
        import sys, interlock
        assert "interlock_core" not in sys.modules
        interlock.install(preset="default")
        interlock.enforce_tool_call("run_shell", {"command": "ls -la"})
        print(*{"pydantic", "sqlglot", "tree_sitter", "phonenumbers", "rich", "asyncio"} & set(sys.modules))
    """
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_importing_everything_needs_no_extra():
    code = "import sys; sys.modules['langchain_core'] = sys.modules['mcp'] = None; from interlock import *; guard"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_coroutine_is_not_taken_for_a_result():
    async def fetch():
        return "text"

    pending = fetch()
    with pytest.raises(TypeError, match="await it"):
        interlock.enforce_tool_result("fetch", pending)
    pending.close()
