"""`span`: mark out one conversation."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from interlock_core.state.spans import Span, current_span, resume_span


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
    if principal is None and outer is not None:
        principal = outer.principal
    opened = Span(principal) if id is None else resume_span(principal, str(id))
    opened.open(outer, parent_principal, request)
    token = current_span.set(opened)
    try:
        yield opened
    finally:
        current_span.reset(token)
