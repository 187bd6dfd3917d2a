"""Replies, memories and results that are too large. Sizes are the UTF-8 bytes of all their text."""

from interlock_core import Event, Finding, Role, Rule, call, check_limit, detector, result, text_bytes

_LONG, _SHORT = "x" * 101, "x" * 100


def _size_rule(what: str, role: Role, max_bytes: int) -> Rule:
    check_limit(max_bytes)

    def judge(event: Event) -> Finding | None:
        size = text_bytes(event, {role})
        return Finding(f"the {what} is {size} bytes, and the limit is {max_bytes}") if size > max_bytes else None

    return Rule(judge=judge, phases={"result" if role is Role.RESULT else "call"})


@detector(
    catches="A reply to the user that is larger than the limit.",
    misses="A long answer given in several replies.",
    advice="Give a shorter answer.",
    owasp=["LLM10:2025"],
    parameters={"max_bytes": 100},
    fires=[call("respond", text=_LONG), call("final_answer", answer="é" * 51), call("reply", parts=[_SHORT, "x"])],
    passes=[call("respond", text=_SHORT), call("write_file", path="a", content=_LONG), call("search", query=_LONG)],
)
def output_length_guard(max_bytes: int = 50_000) -> Rule:
    return _size_rule("reply", Role.REPLY, max_bytes)


@detector(
    catches="A value saved to memory that is larger than the limit.",
    misses="Many small writes.",
    advice="Save a summary instead.",
    owasp=["LLM10:2025", "ASI06:2026"],
    parameters={"max_bytes": 100},
    fires=[
        call("memory_write", value=_LONG),
        call("remember", text="é" * 51),
        call("save_memory", facts=[_SHORT, "x"]),
    ],
    passes=[call("memory_write", value=_SHORT), call("search_memory", query=_LONG), call("reply", text=_LONG)],
)
def memory_write_size_guard(max_bytes: int = 8192) -> Rule:
    return _size_rule("memory", Role.MEMORY, max_bytes)


@detector(
    catches="A result that is larger than the limit.",
    misses="A large result that is streamed in small chunks.",
    advice="Ask for less: a page, a range or a narrower search.",
    owasp=["LLM10:2025"],
    strict=True,
    parameters={"max_bytes": 100},
    fires=[result(_LONG), result({"rows": [_SHORT]}), result(b"x" * 101)],
    passes=[result(_SHORT), result({"rows": ["a", "b"]}), call("fetch", url=_LONG)],
)
def result_size_guard(max_bytes: int) -> Rule:
    return _size_rule("result", Role.RESULT, max_bytes)
