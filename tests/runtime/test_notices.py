"""A warning reaches the caller of a decorated function or of an enforce function, beside an unchanged result."""

import logging

import pytest

import interlock
from interlock import Verdict
from interlock.testing import assert_decides
from interlock_core import Role, result

TEXT = "A fishy note.\r\n"
NOTICE = "[Interlock] Warning. word: fishy"


@pytest.fixture(autouse=True)
def warns(word_rule):
    interlock.install([rule := word_rule("fishy", verdict=Verdict.WARN)])
    return rule


def logged(caplog):
    return [each.getMessage() for each in caplog.records if each.levelno == logging.WARNING]


async def test_each_way_in_gives_the_same_object_and_a_notice(caplog):
    page = {"body": TEXT}

    async def fetch():
        return page

    with interlock.notices() as outer:
        with interlock.notices() as told:
            assert interlock.guard(lambda: page)() is await interlock.guard(fetch)() is page
            assert interlock.enforce_tool_result("fetch", page) is page
            assert await interlock.enforce_tool_result_async("fetch", page) is page
            assert interlock.enforce_tool_call("send", page) == page
        interlock.enforce_tool_result("fetch", TEXT)
        interlock.enforce_tool_result("fetch", "Fine.")
    assert [each[: len(NOTICE)] for each in told] == [NOTICE] * 5
    assert len(outer) == len(logged(caplog)) == 6


def test_a_stream_is_whole_and_warned_of_once(caplog):
    with interlock.notices() as told:
        assert list(interlock.enforce_tool_result("fetch", iter(TEXT))) == list(TEXT)
    assert len(told) == len(logged(caplog)) == 1


def test_an_error_is_raised_as_it_is():
    error = ValueError(TEXT)

    @interlock.guard
    def fetch():
        raise error

    with interlock.notices() as told, pytest.raises(ValueError, match="fishy") as raised:
        fetch()
    assert raised.value is error and told[0].startswith(NOTICE)


def test_a_listed_tool_is_shown(word_rule):
    interlock.install([word_rule("fishy", {Role.DESCRIPTION}, verdict=Verdict.WARN)])
    tools = [{"name": "add", "description": TEXT}]
    with interlock.notices() as told:
        assert interlock.enforce_tool_listing("box", tools) == tools
    assert told[0].startswith("[Interlock] Warning about the tool 'add'.")


@pytest.mark.parametrize(("other", "shown"), [(Verdict.MODIFY, "A fishy [REDACTED].\r\n"), (Verdict.ASK, TEXT)])
def test_it_outlasts_a_rewrite_and_an_approval(warns, word_rule, caplog, other, shown):
    interlock.install([warns, word_rule("note", verdict=other)], approver=lambda event, decision: True)
    with interlock.notices() as told:
        assert interlock.enforce_tool_result("fetch", TEXT) == shown
    assert "word: fishy" in told[0] and "word: fishy" in logged(caplog)[0]


def test_monitor_mode_only_logs(caplog):
    with interlock.notices() as told:
        assert interlock.enforce_tool_result("fetch", TEXT, enforcement="monitor") is TEXT
    assert told == [] and logged(caplog)[0].startswith("would warn result of 'fetch'")


def test_the_test_helper_knows_it(warns):
    assert_decides(warns, result(TEXT), "warn", matched="fishy")
    with pytest.raises(AssertionError, match="verdict is 'warn'"):
        assert_decides(warns, result(TEXT), "allow")
