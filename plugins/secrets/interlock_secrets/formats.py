"""A credential format: where it stands in a text, and whether what stands there is real."""

from collections.abc import Callable
from dataclasses import dataclass

from interlock_core import END, START, Hit, Pattern

from .literals import is_placeholder

# A percent escape or a terminal's colour code ends in a letter or digit, yet parts words.
AFTER_ESCAPE = r"(?<=%[0-9A-Fa-f]{2}|\[[0-9;]{0,12}m)"
_RARE_PREFIX = 4  # a shorter one is common inside words, so it triggers only where a word begins


def _is_real(hit: Hit) -> bool:
    return not is_placeholder(hit.text)


@dataclass(frozen=True)
class Format:
    pattern: Pattern
    accepts: Callable[[Hit], bool] = _is_real

    @property
    def name(self) -> str:
        return self.pattern.name


def prefixed(name: str, prefixes: str, body: str) -> Format:
    """A token that begins with one of the space-separated `prefixes`. In `body`, \\w and \\d mean ASCII."""
    starts = prefixes.split()
    rare = min(map(len, starts)) >= _RARE_PREFIX
    opening = f"(?:{START}|{AFTER_ESCAPE})" if rare else START
    choices = "|".join(starts).replace(".", r"\.")
    keywords = starts if rare else [f" {start}" for start in starts]
    return Format(Pattern(f"(?a){opening}(?:{choices})(?:{body}){END}", keywords, name=name, case_sensitive=True))


def in_link(name: str, place: str, rest: str) -> Format:
    """A link whose group `value`, somewhere after the literal `place`, is all that its holder needs."""
    return Format(Pattern(place.replace(".", r"\.") + rest, [place], name=name))
