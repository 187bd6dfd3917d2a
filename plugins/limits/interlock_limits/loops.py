"""An agent that is going round in circles."""

import time
from typing import Any

from interlock_core import Event, Finding, Rule, State, call, check_limit, detector, fingerprint, result

_TEST = call("run_shell", cmd="npm test")
_FAILED, _PASSED = (result(text, "run_shell", cmd="npm test") for text in ("1 failed", "all passed"))


@detector(
    catches="The same tool with the same arguments more than `limit` times running, in one span. "
    "A changed result is polling, and starts the count again.",
    misses="Loops of two or more different calls.",
    advice="Try something different, or tell the user that you are stuck.",
    owasp=["LLM10:2025", "ASI08:2026"],
    parameters={"limit": 2},
    fires=[
        _TEST.after(_TEST, _TEST),
        _TEST.after(_TEST, _FAILED, _TEST, _FAILED),
        call("search", a=1, b=2).after(call("search", b=2, a=1), call("search", a=1, b=2)),
    ],
    passes=[
        _TEST.after(_TEST),
        _TEST.after(_TEST, _FAILED, _TEST, _PASSED),
        _TEST.after(_TEST, _TEST, call("edit_file", path="a.js")),
    ],
)
def duplicate_call_loop_guard(limit: int = 3, *, per: float | None = None) -> Rule:
    check_limit(limit, per)
    state = State("duplicate_call_loop", in_span=True)

    def judge(event: Event) -> Finding | None:
        if event.labels.get("chunk"):
            return None
        this_call, now = fingerprint([event.action, event.args]), time.time()
        answer = fingerprint(event.result) if event.phase == "result" else None
        refused = False

        def advance(run: Any) -> Any:
            """A run is the call that is being repeated, its last result, and the time of each repeat."""
            nonlocal refused
            if run is None or run["call"] != this_call:
                if answer:
                    return run
                run = {"call": this_call, "result": None, "times": []}
            if answer:
                changed = run["result"] not in (None, answer)
                return {**run, "result": answer, "times": run["times"][-1:] if changed else run["times"]}
            times = [then for then in run["times"] if per is None or now - then < per]
            refused = len(times) >= limit
            return {**run, "times": times if refused else [*times, now]}

        state.update(event, "run", advance)
        if refused:
            return Finding(f"repeated call: the same call more than {limit} times running", sentence=True)
        return None

    return Rule(judge=judge, phases={"call", "result"})
