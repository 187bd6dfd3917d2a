"""A model that was shown a placeholder must not hand it to a tool, where it would take the real text's place."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from urllib.parse import unquote_plus

from interlock_core import ARGUMENTS, Finding, Hit, Role, Rule, Value

_OPENINGS = ("[redacted", "[removed", "%5bredacted", "%5bremoved")


def placeholder_rule(masks: Sequence[str]) -> Rule:
    """It comes with any rule that masks results, since masking is not safe without it. `masks` are those rules' own."""
    return Rule(
        id="placeholder",
        roles=ARGUMENTS - {Role.REPLY} | {Role.KEY},
        keywords=[*_OPENINGS, *filter(str.strip, masks)],
        check=_written_back,
        advice="Leave the placeholder out: change only the parts that you need to, or ask the user for the real text.",
    )


def _written_back(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    event, text = value.event, value.text
    unescaped = "\n" + unquote_plus(text).replace("\\", "") + "\n"
    for shown in event.conversation.placeholders(event.setup):
        if (at := text.find(shown)) >= 0 or shown in unescaped:
            place = (at, at + len(shown)) if at >= 0 else None
            yield Finding(f"{shown.strip()} stands for text that you were not shown", value, place)
