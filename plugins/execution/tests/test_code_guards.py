import pytest

from interlock_core import Event, PolicyEngine, Verdict
from interlock_execution import code_guards, memory


def verdict(guard, action, **args):
    decision = PolicyEngine([guard()]).evaluate(Event(action, args))
    assert not decision.failed
    return decision.verdict


@pytest.mark.parametrize(
    ("action", "key", "expected"),
    [
        ("execute_code", "code", Verdict.BLOCK),
        ("execute", "input", Verdict.BLOCK),
        ("sandbox", "code", Verdict.BLOCK),
        ("run_script", "script", Verdict.BLOCK),
        ("calculate", "expression", Verdict.BLOCK),
        ("python_repl", "input", Verdict.BLOCK),
        ("send_message", "text", Verdict.ALLOW),
        ("write_file", "content", Verdict.ALLOW),
        ("review_code", "code", Verdict.ALLOW),
    ],
)
def test_what_counts_as_code(action, key, expected):
    assert verdict(code_guards.code_eval_exec_guard, action, **{key: "eval(text)"}) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("print('#'); eval(x)", Verdict.BLOCK),
        ("4 // eval(x)", Verdict.BLOCK),
        ("print(f'{eval(x)}')", Verdict.BLOCK),
        ("# it's\neval(x)", Verdict.BLOCK),
        ('"""Never\neval(x)"""', Verdict.ALLOW),
        ("// eval(x)\nrun()", Verdict.ALLOW),
    ],
)
def test_comments_and_strings(code, expected):
    assert verdict(code_guards.code_eval_exec_guard, "run_python", code=code) is expected


@pytest.mark.parametrize(
    "code", ["'a' * (10**9)", "b'x'*1e7", "[0] * 9**9**9**9", "x = [[0]] * 0xFFFFFFFF", "range(0, 10**12)"]
)
def test_huge_sizes(code):
    assert verdict(memory.memory_bomb_guard, "run_python", code=code) is Verdict.BLOCK
