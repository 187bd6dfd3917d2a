import json
from collections import OrderedDict, namedtuple
from dataclasses import dataclass
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from interlock import Blocked, PolicyEngine, Verdict, enforce_tool_call, enforce_tool_result
from interlock_core import Pattern, Role, Rule, Run
from interlock_core.arguments.rewriting import edit_text

Pair = namedtuple("Pair", "text count")


@dataclass(frozen=True, slots=True)
class Note:
    text: str


class Model(BaseModel):
    notes: list[Note]


@pytest.fixture
def engine(word_rule):
    return PolicyEngine([word_rule(verdict=Verdict.MODIFY, mask="X")])


@pytest.mark.parametrize(
    "wrap",
    [
        str,
        str.encode,
        lambda text: bytearray(b"\xff" + text.encode()),
        lambda text: (1, [text], None),
        lambda text: {text},
        lambda text: {text: 1, "kept": 2},
        lambda text: OrderedDict(a=text),
        lambda text: MappingProxyType({"a": text}),
        lambda text: Pair(text, 2),
        lambda text: Model(notes=[Note(text)]),
        PurePosixPath,
    ],
)
def test_a_rewrite_keeps_the_type_and_spares_the_original(engine, wrap):
    original = wrap("a forbidden b")
    rewritten = enforce_tool_result("tool", original, engine=engine)
    assert (rewritten, type(rewritten)) == (wrap("a X b"), type(original))
    assert original == wrap("a forbidden b")


def test_a_plain_object_is_rewritten_through_its_attributes(engine):
    assert enforce_tool_result("tool", SimpleNamespace(text="forbidden", n=1), engine=engine).text == "X"


def test_what_cannot_be_rewritten_is_blocked(engine):
    class Opaque:
        def __str__(self):
            return "forbidden"

    with pytest.raises(Blocked, match="cannot be rewritten"):
        enforce_tool_result("tool", Opaque(), engine=engine)


def test_json_in_an_argument_keeps_its_spelling(engine):
    body = '{ "n": 1.50,\n "a": ["caf\\u00e9 forbidden\\n"], "a": "forbidden", "inner": "{\\"b\\": \\"forbidden\\"}" }'
    assert enforce_tool_call("post", {"body": body}, engine=engine) == {"body": body.replace("forbidden", "X")}


def test_a_masked_number_in_a_json_result_becomes_a_string():
    rule = Rule(roles={Role.RESULT}, patterns=[Pattern(r"\d{4}", [Run("0123456789", 4)])], verdict=Verdict.MODIFY)
    assert enforce_tool_result("t", '{"pin": 1234}', engine=PolicyEngine([rule])) == '{"pin": "[REDACTED]"}'


@settings(derandomize=True, max_examples=300)
@given(st.dictionaries(st.text(), st.lists(st.text() | st.floats(-9, 9) | st.none())), st.data())
def test_no_edit_breaks_json(data, draw):
    text = json.dumps(data)
    start, end = sorted(draw.draw(st.tuples(st.integers(0, len(text)), st.integers(0, len(text)))))
    assert isinstance(json.loads(edit_text(text, [(start, end, 'a "mask"')])), dict)
