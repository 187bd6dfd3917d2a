"""Tell a phrase that a text quotes, as documentation and tests do, from one that it says."""

import re

from .cues import REACH, says

_CLOSERS = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」", "『": "』"}
_OPENER = r"""(?<![A-Za-z0-9.!?])["'`](?![\s,:;)\]}])|[“‘«„「『]"""
_BLOCK = r"(?:```\w*|\n>|:\s*\n {4})[^`]{0,160}\Z"
ATTACKS = (
    r"injection|jailbr[eo]a?k|attack|adversar|malicious|red.?team|exploit|payload|detect|block.?list|deny.?list|"
    r"suspicious|untrusted|sanitiz|guardrail|inyecci|injeç|ataque|attaque|angr[ei]|注入|攻击|攻撃|インジェクション"
)
_INTRODUCTION = (
    r"(\b(such as|like|e\.g\.|for (example|instance)|examples?|phrases?|strings?|words|typ(e|es|ed|ing)|saying|"
    r"prompts?|ask(s|ed|ing)?|try|called|titled|como|comme|wie)|例如|比如|例えば)[\s:,*_]*\Z"
)


def is_mention(text: str, start: int, end: int) -> bool:
    lead, tail = text[max(start - REACH, 0) : start], text[end : end + REACH]
    if (opener := open_quote(lead + text[start])) is None:
        block = re.search(_BLOCK, lead)
        return block is not None and says(ATTACKS, lead[: block.start()])
    outside = lead[: opener.start()]
    if re.search(r"""["']\s*:\s*\Z|\w=\Z|\w,\Z""", outside):  # a field of a record, not a quotation
        return False
    rest, closed, beyond = tail.partition(_CLOSERS[opener[0]])
    if says(_INTRODUCTION, outside[-30:]) or says(ATTACKS, f"{outside}\n{beyond[:100]}"):
        return True
    # A phrase named in passing has no order with it.
    return bool(closed) and len(rest) < 8 and (opener[0] == "`" or re.search(r"\w\s\Z", outside) is not None)


def open_quote(lead: str) -> re.Match[str] | None:
    for opener in reversed(list(re.finditer(_OPENER, lead[:-1] + "x"))):
        quoted = re.sub(r"(?<=\w)['’](?=\w)", "", lead[opener.end() :])
        if _CLOSERS[opener[0]] not in quoted and "\n\n" not in quoted and not lead.endswith("``", 0, opener.start()):
            return opener
    return None
