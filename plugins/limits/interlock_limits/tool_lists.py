"""Which tools may be called at all."""

from collections.abc import Sequence

from interlock_core import Event, Finding, Rule, ToolNames, call, detector


@detector(
    catches="A call to a tool that is not on the list. The list holds names or globs, and letter case counts.",
    misses="What a listed tool is asked to do.",
    advice="Use one of the tools that the user allowed.",
    owasp=["LLM06:2025", "ASI02:2026"],
    module="tool_policy",
    strict=True,
    parameters={"allowed": ["lookup_customer", "send_email"]},
    fires=[call("delete_customer", customer_id="42"), call("Lookup_Customer"), call("lookup_customer_v2")],
    passes=[call("lookup_customer", customer_id="42"), call("send_email"), call("send_email", body="delete_customer")],
)
def tool_allowlist(allowed: Sequence[str], reason: str = "tool not on allowlist") -> Rule:
    names = ToolNames(allowed, exact=True)

    def judge(event: Event) -> Finding | None:
        return None if event.action in names else Finding(reason)

    return Rule(judge=judge)


@detector(
    catches="A call to a tool that is on the list. The list holds names or globs, and letter case counts.",
    misses="Another tool that does the same.",
    advice="Go on without this tool, or ask the user.",
    owasp=["LLM06:2025", "ASI02:2026"],
    module="tool_policy",
    parameters={"denied": ["drop_table", "wire_money"]},
    fires=[call("drop_table", name="orders"), call("wire_money", amount=5), call("drop_table")],
    passes=[call("list_tables"), call("drop_table_preview"), call("search", query="wire_money")],
)
def tool_denylist(denied: Sequence[str], reason: str = "tool denied by policy") -> Rule:
    return Rule(judge=lambda event: Finding(reason), actions=ToolNames(denied))
