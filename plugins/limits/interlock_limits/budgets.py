"""Budgets of calls and of cost. Each principal has its own, and unnamed callers share one."""

from typing import Any

from interlock_core import CHANGES, Budget, Event, Finding, Rule, call, detector

_WRITE = call("update_ticket", id=7)
_READ = call("lookup_customer", customer_id="42")
_ADVICE = "Stop here, and tell the user what is left to do."


@detector(
    catches="More calls in all than the limit, by one principal.",
    misses="How much one call does.",
    advice=_ADVICE,
    owasp=["LLM10:2025"],
    parameters={"limit": 2},
    fires=[_READ.after(_READ, _READ), _WRITE.after(_READ, _WRITE), _READ.after(_READ, _READ, _READ)],
    passes=[_READ, _READ.after(_READ), _WRITE.after(_READ)],
)
def call_rate_limiter(limit: int = 100, *, per: float | None = None) -> Rule:
    budget = Budget("call_rate_limiter", limit, per)
    return Rule(judge=lambda event: None if budget.take(event, event.principal) else budget.exceeded("calls"))


@detector(
    catches="More calls to one tool than the limit, by one principal.",
    misses="The same work spread over several tools.",
    advice="Go on without this tool, or tell the user what is left to do.",
    owasp=["LLM10:2025"],
    parameters={"limit": 2},
    fires=[_READ.after(_READ, _READ), _READ.after(_READ, _WRITE, _READ), _WRITE.after(_WRITE, _WRITE, _WRITE)],
    passes=[_READ.after(_READ), _WRITE.after(_READ, _READ), _READ.after(_READ, _WRITE, _WRITE)],
)
def tool_budget_limiter(limit: int = 50, *, per: float | None = None) -> Rule:
    budget = Budget("tool_budget_limiter", limit, per)

    def judge(event: Event) -> Finding | None:
        return None if budget.take(event, (event.principal, event.action)) else budget.exceeded("calls to this tool")

    return Rule(judge=judge)


@detector(
    catches="More calls that change something than the limit, by one principal. An unknown tool counts.",
    misses="How much one call changes.",
    advice=_ADVICE,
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
    budget = Budget("write_action_limiter", limit, per)

    def judge(event: Event) -> Finding | None:
        return None if budget.take(event, event.principal) else budget.exceeded("changes")

    return Rule(judge=judge, effects=CHANGES)


@detector(
    catches="A call that would take one principal's summed cost above the budget. The cost is the label `cost`, or "
    "else a numeric argument of that name. A negative or unreadable cost is refused.",
    misses="Calls that state no cost. Prefer the label, which the model cannot set.",
    advice=_ADVICE,
    owasp=["LLM10:2025"],
    parameters={"budget": 1.0},
    fires=[
        call("render", cost=0.5).after(call("render", cost=0.6)),
        call("render", cost=0).labelled(cost=2),
        call("render", cost=-5),
    ],
    passes=[
        call("render", cost=0.4).after(call("render", cost=0.6)),
        call("render", cost=0.5).after(call("render", cost=7)),
        call("find_hotel", cost="cheap"),
    ],
)
def cost_budget_guard(budget: float = 10.0, *, per: float | None = None) -> Rule:
    allowance = Budget("cost_budget", budget, per)

    def judge(event: Event) -> Finding | None:
        cost = _number(event.labels.get("cost", event.args.get("cost")))
        if cost is None and "cost" not in event.labels:
            return None
        if cost is None or not cost >= 0:
            return Finding("the call's cost is not a number of zero or more")
        return None if allowance.take(event, event.principal, cost) else allowance.exceeded("spent")

    return Rule(judge=judge)


def _number(given: Any) -> float | None:
    try:
        return None if isinstance(given, bool) else float(given)
    except (TypeError, ValueError):
        return None
