"""Tools that must not follow one another."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from interlock_core import Event, Finding, Rule, State, ToolNames, call, detector

_READ, _SEND, _OTHER = call("read_payroll"), call("send_email"), call("search")


@detector(
    catches="The later tool of a forbidden pair, at any time after the earlier one in the same span. A call that "
    "was refused does not count.",
    misses="The same pair in two unrelated spans.",
    advice="Tell the user that these two steps cannot be done in one conversation.",
    owasp=["LLM06:2025", "ASI02:2026"],
    parameters={"never": [("read_payroll", "send_email")]},
    fires=[_SEND.after(_READ), _SEND.after(_READ, _OTHER), _SEND.after(_SEND, _READ)],
    passes=[_SEND.after(_OTHER), _READ.after(_SEND), _OTHER.after(_READ)],
)
def sequence_guard(never: Sequence[tuple[str, str]]) -> Rule:
    if any(isinstance(pair, str) or len(pair) != 2 for pair in never):
        raise TypeError("never must be a list of (earlier, later) pairs of tool names")
    pairs = [(ToolNames([earlier]), ToolNames([later])) for earlier, later in never]
    calls = State("sequence", in_span=True)

    def count(event: Event, names: set[str], step: int) -> None:
        for span, name in product(event.conversation.lineage(), names):  # what a sub-agent read reaches its parent
            calls.update(replace(event, span=span), name, lambda so_far: (so_far or 0) + step)

    def judge(event: Event) -> Finding | None:
        for earlier in (name for first, later in pairs if event.action in later for name in first):
            if any(calls.get(replace(event, span=span), earlier) for span in event.conversation.lineage()):
                return Finding(f"{event.action} may not follow {earlier}")
        if first_steps := {name for first, _ in pairs if event.action in first for name in first}:
            count(event, first_steps, 1)
            event.refunds.append(lambda: count(event, first_steps, -1))
        return None

    return Rule(judge=judge, actions=[tool for pair in never for tool in pair])
