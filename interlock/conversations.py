"""`span`: mark out one conversation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from interlock_core.spans import Span, current_span, resume_span


@contextmanager
def span(
    principal: str | None = None,
    parent_principal: str | None = None,
    *,
    request: str | None = None,
    id: str | None = None,
) -> Iterator[Span]:
    """Everything checked inside belongs to one conversation, in this thread or task and in the tasks it starts.

    `request` is the user's own words. `id` resumes an earlier span of the same principal.
    """
    if not isinstance(request, str | None):
        raise TypeError(f"request must be the user's words as a str, not a {type(request).__name__}")
    outer = current_span.get()
    if outer is not None:
        if principal is None or principal == outer.principal:
            principal, parent_principal = outer.principal, parent_principal or outer.parent_principal
        else:
            parent_principal = parent_principal or outer.principal
    opened = Span(principal) if id is None else resume_span(principal, str(id))
    opened.parent_principal = parent_principal or opened.parent_principal
    if outer is not None and opened not in outer.lineage():
        opened.parent, opened.informed = outer, True
    opened.asked(request)
    token = current_span.set(opened)
    try:
        yield opened
    finally:
        current_span.reset(token)
