from . import tool_budget_limiter as tool_budget_limiter
