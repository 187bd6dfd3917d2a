"""Where a text stands inside nested data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# The way from a value back to the top, as (trail of the container, step). Sharing tails keeps deep data linear.
Trail = tuple[Any, Any] | None


@dataclass(slots=True, eq=False)
class Name:
    """A step to a mapping's key itself, rather than to what it holds."""

    key: Any


@dataclass(slots=True, eq=False)
class View:
    """A step into another form of the same object, such as bytes as text, or the data in a JSON string."""

    content: Any
    restore: Callable[[Any], Any] | None  # makes the original form from changed content, where that is possible


def steps_of(trail: Trail) -> list[Any]:
    """The keys, indexes, names and views that lead from the top to this place."""
    steps = []
    while trail is not None:
        trail, step = trail
        steps.append(step)
    return steps[::-1]
