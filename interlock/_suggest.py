"""The end of a message about a misspelt name."""

from collections.abc import Iterable


def suggestion(name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    choices = sorted(known)
    if close := get_close_matches(name.lower(), choices, 1):
        return f"; did you mean {close[0]!r}?"
    return f"; choose from {', '.join(choices)}" if 0 < len(choices) <= 16 else ""
