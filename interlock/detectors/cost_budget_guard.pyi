from . import cost_budget_guard as cost_budget_guard
