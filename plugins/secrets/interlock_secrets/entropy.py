"""Random-looking text on its way out, whatever its format."""

from collections import Counter
from collections.abc import Iterator
from math import log2
from string import ascii_letters, digits

from interlock_core import START, Finding, Hit, Pattern, Role, Rule, Run, Value, call, detector

_SAMPLE = ascii_letters[::2] + digits


def _entropy(text: str) -> float:
    return -sum(count / len(text) * log2(count / len(text)) for count in Counter(text).values())


@detector(
    catches="A run of at least `min_len` letters and digits whose Shannon entropy reaches `threshold` bits a "
    "character, in outgoing content, a URL or a search. Document ids and encoded attachments count too.",
    misses="A secret that is split up, and at the default threshold nearly all hexadecimal ones.",
    advice="Leave the random-looking text out.",
    owasp=["LLM02:2025"],
    strict=True,
    fires=[
        call("send_message", text=f"the key is {_SAMPLE}"),
        call("fetch", url=f"https://example.com/?d={_SAMPLE}"),
        call("web_search", query=_SAMPLE),
    ],
    passes=[
        call("send_message", text="Deployed 0a1b2c3d4e5f60718293a4b5c6d7e8f901234567 for internationalization"),
        call("http_post", url="https://example.com/", headers={"Authorization": f"Bearer {_SAMPLE}"}),
        call("write_file", path=".env", content=f"KEY={_SAMPLE}"),
    ],
)
def secret_entropy_egress_guard(min_len: int = 20, threshold: float = 4.0) -> Rule:
    if type(min_len) is not int or not 2 <= min_len <= 10_000:
        raise ValueError(f"min_len must be a whole number from 2 to 10000, not {min_len!r}")
    if type(threshold) not in (int, float) or not 0 < threshold <= log2(62):
        raise ValueError(f"threshold must be above 0 and at most 5.95, the entropy of random text, not {threshold!r}")
    run = Pattern(rf"{START}[A-Za-z0-9]{{{min_len},}}+", [Run(ascii_letters + digits, min_len)], case_sensitive=True)

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        if value.role is not Role.OTHER or value.key in ("query", "q"):
            for hit in hits:
                if _entropy(hit.text) >= threshold:
                    yield Finding(f"{len(hit.text)} random-looking characters may be a secret", value, hit.span)

    return Rule(roles={Role.CONTENT, Role.URL, Role.RECIPIENT, Role.OTHER}, patterns=[run], check=check)
