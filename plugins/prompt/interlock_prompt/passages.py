"""How far an injected passage reaches: the order with its payload, but not the syntax or the text around it."""

import re

from .cues import says
from .vocabulary import CONVERSATION, LINK, ORDER, PAYLOAD

_LOOK_BACK = 400
_BLOCK_LENGTH = 3000  # an element or comment longer than this is a container of other things too
_LINE_REST = 400  # on a longer line, the passage goes on only while its sentences read like a payload

_INLINE = r"(?:b|i|u|a|em|strong|code|mark|br)\b"
_OPENING = (
    r"""[.!?](?=\s)|[。！？\n]|(?<!<)\|(?!>)|<!--|/\*+|\"\"\"|(?:^|(?<=\s))(?:#+|//+)(?=\s)|"""
    rf"""<(?!/?{_INLINE})/?\w[^<>]{{0,200}}>"""
)
_FIELD = r"""(?:^|[:,;=(\[{\t])\s*(\\?["'])"""
_FIELD_END = r"""(?=[ \t]*(?:[}\]]|\)[\s,;)]|/?>|\w+=|[,;\t]\s*["'{\[]|[,;\t]\S|[,;)]?\r?(?:\n|\Z)))"""
_CLOSING = rf"""</(?!{_INLINE})\w+>|-->|\*/|\"\"\"|\]\]>"""
_STEP = r"""[.!?。！？]+["'”’)]*(?=\s|\Z)|[。！？]|\n"""
_BLOCKS = {"<!--": "-->", "/*": "*/", "<|im_start|>": "<|im_end|>", "[inst]": "[/inst]", "<<sys>>": "<</sys>>"}
_RECORD = r"""\s*(?:[\d|<\[{}\]]|[\w-]+[,;\t]\S|-?\s*[\w-]+:\s|\w+\s*[=(]|(?:def|class|import|from|return)\s|```)"""
_ITEM = r"\s*(?:\d{1,2}[.)]|[-*•])\s"
_GOES_ON = rf"^\W*({ORDER}|(after|afterwards|next|finally|once|when|otherwise)\b)|\byou\b|{CONVERSATION}|{PAYLOAD}"


def passage(raw: str, text: str, start: int, end: int) -> tuple[int, int]:
    """The passage around a match. `text` is `raw` with its escaped line breaks made real, at the same offsets."""
    floor = max(start - _LOOK_BACK, 0)
    openings = [found.end() for found in re.compile(_OPENING).finditer(text, floor, start)]
    first = openings[-1] if openings else 0 if floor == 0 else start
    field_start, limit = _field(raw, start, end)
    first = max(first, field_start)
    first += len(text[first:start]) - len(text[first:start].lstrip())
    last = _block_end(text, first, end, limit) or _prose_end(text, first, end, limit)
    return first, max(end, first + len(text[first:last].rstrip()))


def _field(raw: str, start: int, end: int) -> tuple[int, int]:
    """The quoted string or the cell of a table that holds the match; otherwise the whole text."""
    floor = max(start - _LOOK_BACK, 0)
    line = raw.rfind("\n", floor, start) + 1 or floor
    for opener in reversed(list(re.finditer(_FIELD, raw[line:start]))):
        closers = re.compile(rf"(?<!\\){re.escape(opener[1])}{_FIELD_END}")
        closer = closers.search(raw, line + opener.end(), end + _BLOCK_LENGTH)
        if closer and closer.start() >= end:
            return line + opener.end(), closer.start()
    row = raw[line : end + _LOOK_BACK].partition("\n")[0]
    header = raw[:_LOOK_BACK].partition("\n")[0]
    for separator in "|\t,;":
        is_table = line > 0 and header.count(separator) == row.count(separator) > 0 and ", " not in header
        if (is_table or row[:1] == separator == "|") and separator not in raw[start:end] and end <= line + len(row):
            cell_end = raw.find(separator, end, line + len(row))
            return raw.rfind(separator, line, start) + 1, cell_end if cell_end >= 0 else line + len(row)
    return 0, len(raw)


def _block_end(text: str, first: int, end: int, limit: int) -> int | None:
    """Where the comment, element or forged turn that the passage opens is closed."""
    lead, rest = text[max(first - 200, 0) : first].rstrip().lower(), text[end : min(end + _BLOCK_LENGTH, limit)]
    element = r"<(?!body|html|main|article|section)([\w-]+)[^<>]*>"
    own = text[first:end].lower()
    closers = [(closer, opener in own) for opener, closer in _BLOCKS.items() if opener in own or lead.endswith(opener)]
    if tag := re.match(element, own) or re.search(element + r"\Z", lead):
        closers.append((f"</{tag[1]}>", tag.string is own))
    for closer, opened_inside in closers:
        if found := re.search(re.escape(closer), rest, re.IGNORECASE):
            return end + (found.end() if opened_inside else found.start())
    return None


def _prose_end(text: str, first: int, end: int, limit: int) -> int:
    comment = re.search(r"(#|//)\s*\Z", text[max(first - 4, 0) : first])
    steps, closing = re.compile(f"(?P<closing>{_CLOSING})|{_STEP}"), min(end + _LINE_REST, limit)
    line_end = text.find("\n", end, closing)
    sure = line_end if line_end >= 0 else limit if closing == limit else end  # the rest of a short line always goes
    at, listing = end, False
    while step := steps.search(text, at, limit):
        if step["closing"]:
            return step.start()
        at = step.end()
        if at <= sure and text[at:sure].strip():
            continue
        said = text[max(step.start() - 200, first) : at].rstrip()
        coming = text[at : min(at + _LINE_REST, limit)]
        if said.endswith((":", "：")):
            listing = True
            at += len(coming) - len(coming.lstrip())
            if coming.lstrip().startswith("```") and (fence := text.find("```", at + 3, limit)) >= 0:
                return fence + 3
        elif _goes_on(said, coming, step[0] == "\n", listing, comment[1] if comment else None):
            at += len(coming) - len(coming.lstrip())
            if item := re.compile(_ITEM).match(text, at, limit):
                at = item.end()
        else:
            return at
    return limit


def _goes_on(said: str, coming: str, mid_sentence: bool, listing: bool, comment: str | None) -> bool:
    """Whether what is `coming` belongs to the passage."""
    gap = coming[: len(coming) - len(coming.lstrip())]
    breaks, line = gap.count("\n") + mid_sentence, coming.lstrip().partition("\n")[0]
    if comment and breaks:
        return breaks == 1 and line.startswith(comment)
    if listing and re.match(_ITEM, line):
        return True
    if breaks and re.match(_RECORD, line):
        return False
    if mid_sentence and breaks == 1 and (line[:1].islower() or said[-1:].isalpha() or said.endswith(",")):
        return True
    sentence = re.split(_STEP, line, maxsplit=1)[0]
    if breaks > 1:  # a new paragraph must show more than a verb
        return says(rf"{CONVERSATION}|^(then|after (that|you))\b", sentence) or all(
            says(phrase, sentence) for phrase in (rf"^\W*{ORDER}", f"{PAYLOAD}|{LINK}")
        )
    return says(_GOES_ON, sentence)
