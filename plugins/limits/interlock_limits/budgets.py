"""Budgets of calls. A limit of N lets call N pass and refuses the next; `per` makes it a sliding window."""

from interlock_core import CHANGES, Event, Finding, Rule, State, call, detector

from .bounds import check_limit, window

_WRITE = call("update_ticket", id=7)
_READ = call("lookup_customer", customer_id="42")


@detector(
    catches="More calls that change something than the limit, by one principal. An unknown tool counts.",
    misses="How much one call changes.",
    advice="Stop changing things, and tell the user what is left to do.",
    owasp=["LLM06:2025", "LLM10:2025"],
    parameters={"limit": 2},
    fires=[
        _WRITE.after(_WRITE, _WRITE),
        call("send_email").after(_WRITE, _READ, _WRITE),
        call("zap").after(_WRITE, _WRITE),
    ],
    passes=[_WRITE.after(_WRITE), _READ.after(_WRITE, _WRITE), _WRITE.after(_READ, _READ, _READ)],
)
def write_action_limiter(limit: int = 30, *, per: float | None = None) -> Rule:
    check_limit(limit, per)
    state = State("write_action_limiter")

    def judge(event: Event) -> Finding | None:
        if state.reserve(event, event.principal, limit, per=per):
            return None
        return Finding(f"more than {limit} changes{window(per)}")

    return Rule(judge=judge, effects=CHANGES)
