import inspect
import logging
import traceback

import pytest

import interlock
from interlock import Blocked, Verdict, guard, monitor


@pytest.fixture(autouse=True)
def seen(word_rule):
    """Installs a policy that blocks "forbidden" and masks "secret", and collects the calls."""
    calls = []
    interlock.install([calls.append, word_rule(), word_rule("secret", verdict=Verdict.MODIFY, mask="X")])
    return calls


def test_arguments_are_named_with_defaults_and_rewrites_reach_all_of_them(seen):
    got = []

    @guard()
    def send(first, /, second="secret", *rest, flag="secret", **extra):
        got.append((first, second, rest, flag, extra))

    send("secret", "a", "secret", other="secret")
    send("a")
    assert seen[0].args == {"first": "secret", "second": "a", "rest": ("secret",), "flag": "secret", "other": "secret"}
    assert got == [("X", "a", ("X",), "X", {"other": "X"}), ("a", "X", (), "X", {})]


def test_a_keyword_cannot_hide_a_positional_argument_of_the_same_name():
    @guard
    def send(text, /, **extra):
        raise AssertionError("it ran")

    with pytest.raises(Blocked):
        send("forbidden", text="fine")


def test_a_wrong_call_raises_the_usual_error():
    send = guard()(lambda text: text)
    for args, kwargs in ((), {}), ((1, 2), {}), ((1,), {"text": 2}), ((), {"txt": 1}):
        with pytest.raises(TypeError):
            send(*args, **kwargs)


def test_methods_leave_out_their_receiver(seen):
    class Tools:
        name = "forbidden"

        @guard(principal="bot")
        def send(self, text):
            return [isinstance(self, Tools), text]

        @guard()
        @classmethod
        def post(cls, text):
            return text

    assert Tools().send("secret") == [True, "X"]
    assert Tools.post("fine") == "fine"
    assert [(event.action, event.args, event.principal) for event in seen] == [
        ("send", {"text": "secret"}, "bot"),
        ("post", {"text": "fine"}, None),
    ]


async def test_async_functions_stay_async_and_their_results_are_checked():
    @guard()
    async def fetch(first, second):
        return first + second

    assert inspect.iscoroutinefunction(fetch)
    assert await fetch("sec", "ret") == "X"
    with pytest.raises(Blocked, match="The tool has already run"):
        await fetch("for", "bidden")
    with pytest.raises(Blocked):
        await guard()(lambda: fetch.__wrapped__("for", "bidden"))()


def test_error_text_is_a_result():
    @guard()
    def fail(first, second):
        raise ValueError(first + second)

    with pytest.raises(ValueError, match=r"^plain$"):
        fail("pl", "ain")
    with pytest.raises(ValueError, match=r"^X$") as masked:
        fail("sec", "ret")
    assert "secret" not in "".join(traceback.format_exception(masked.value))
    with pytest.raises(Blocked) as blocked:
        fail("for", "bidden")
    assert blocked.value.__context__ is None


def test_monitor_records_and_changes_nothing(caplog):
    with caplog.at_level(logging.WARNING, "interlock"):
        assert monitor()(lambda text: text)("forbidden secret") == "forbidden secret"
    assert "would block call" in caplog.text


def test_declared_roles_are_used_and_checked(seen):
    guard(effects=["executes"], roles={"what": "sql"})(lambda what: None)("x")
    assert (seen[0].effects, seen[0].profile.declared) == ({"executes"}, {"what": "sql"})
    with pytest.raises(ValueError, match="'waht'"):
        guard(roles={"waht": "sql"})(lambda what: None)
