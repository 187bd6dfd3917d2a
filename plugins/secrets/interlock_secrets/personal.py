"""Personal data: e-mail addresses, and the numbers that a checksum, a numbering plan or a label confirms."""

import re
from collections.abc import Callable, Iterator

from interlock_core import Hit, Pattern, Run

from .context import Context

Place = tuple[int, int]

_LETTER = "A-Za-z0-9À-ÖØ-öø-ɏ"
EMAIL = Pattern(
    rf"(?:@|%40)(?<=(?P<start>[{_LETTER}_](?:[{_LETTER}_.+'-]|%2[Bb]){{0,63}})(?:@|%40))"
    rf"(?:[{_LETTER}-]{{1,63}}+\.){{1,8}}[A-Za-z]{{2,24}}+(?![0-9])",
    ["@", "%40"],
    case_sensitive=True,
)
_FILE_TYPE = r"(?i)\.(?:png|jpe?g|gif|svg|webp|js|ts|css|json|service|socket|timer)\Z|\Agit@"
_LOGIN = r"(?://(?:[^\s/:]*:[^\s/]*)?|\b(?:ssh|scp|sftp|rsync) (?:-\S+ (?:\S+ )?)*)\Z"

# A run sees every character beyond ASCII as "?", which takes in no-break spaces and typographic dashes.
_BETWEEN = r" ().+?\-\x80-\U0010ffff"
NUMBERS = Pattern(
    rf"(?<![0-9{_BETWEEN}])(?:[{_BETWEEN}]*+[0-9]){{7}}[0-9{_BETWEEN}]*+",
    [Run("0123456789 ().+?-", 7)],
    case_sensitive=True,
)
# A key that may hold such a number as an integer, which is no text and so triggers nothing itself.
NUMBER_NAME = Pattern(
    "ssn|social|tin|tax|card|cc|pan", ["ssn", "social", " tin ", " tax", "card", " cc ", " ccn ", " pan "]
)

_GAP = r"[ .\u00a0\u2009\u202f\u2010-\u2015-]"
# A number that is part of a longer identifier, a decimal or a time is not one of ours.
_OPENS = r"(?<![A-Za-z0-9_+])(?<![A-Za-z0-9]-)(?<![0-9]\.)"
_CLOSES = r"(?![A-Za-z0-9_@]|[.:][0-9]|-[A-Za-z-]{0,12}[0-9])"
_SSN = rf"{_OPENS}[0-9]{{3}}({_GAP}?)[0-9]{{2}}\1[0-9]{{4}}{_CLOSES}"
_CARD = (
    rf"{_OPENS}(?:[0-9]{{12,19}}|[0-9]{{4}}({_GAP})(?:[0-9]{{6}}\1[0-9]{{4,5}}"
    rf"|[0-9]{{4}}\1[0-9]{{4}}(?:\1[0-9]{{1,4}}(?P<tail>\1[0-9]{{3}})?)?)){_CLOSES}"
)
_ISSUED = r"4(?:.{12}|.{15})|(?:5[1-5]|2[2-7]|35|6[0245]).{14}|3[47].{13}|3[0689].{12}"
_TIMESTAMP = r"1[4-9](?:.{11}|.{14}|.{17})|20[0-9]{2}[01][0-9][0-3][0-9][0-2][0-9][0-5][0-9](?:[0-5][0-9])?"
_IBAN = r"(?<![A-Za-z0-9])[A-Za-z]{2}[0-9]{2}(?=((?:[ \u00a0-]?[A-Za-z0-9]){11,30}))"
_EXTENSION = r"(?: ?(?:x|ext\.? ?)[0-9]{1,6})?"
_NORTH_AMERICAN = rf"(?:(?:\+|00)?1{_GAP}?)?(?:\([0-9]{{3}}\) ?|[0-9]{{3}}{_GAP})[0-9]{{3}}{_GAP}[0-9]{{4}}"
_GROUP = r"(?:\(\+?[0-9]{1,5}\)|[0-9]{1,15}+)"
_PHONE = rf"{_OPENS}({_NORTH_AMERICAN}|\+?{_GROUP}(?:{_GAP}?{_GROUP}){{0,6}}){_EXTENSION}{_CLOSES}"
_NO_PHONE = (
    r"(?:(?:19|20)\d\d([-.])[01]?\d\1[0-3]?\d|[0-3]?\d([-. ])[0-3]?\d\2(?:19|20)\d\d)(?: .*)?"  # dates
    r"|(?:19|20)\d\d(?:.(?:19|20)\d\d|[01]\d[0-3]\d)|1[4-9]\d{8}(?:\d{3})?"  # years, compact dates, timestamps
    r"|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){2,3}|\d{5}-\d{4}|\d{1,3}(?: 000)+"  # amounts, versions, addresses, ZIP codes
)
_TRUNK_REGIONS = ("GB", "FR", "AU")  # plans strict enough that a grouped number with no label is seldom valid by chance


def is_email(hit: Hit) -> bool:
    """Logins, remotes and file names such as icon@2x.png have the same shape."""
    text, (start, end) = hit.match.string, hit.span
    is_remote = re.match(r":[\w~.-]*/", text[end : end + 64])
    return not (is_remote or re.search(_FILE_TYPE, hit.text) or re.search(_LOGIN, text[max(start - 80, 0) : start]))


def digits_of(text: str) -> str:
    return re.sub("[^0-9]", "", text)


def _near(source: str, context: Context, run: Place, before: int = 0) -> Iterator[re.Match[str]]:
    """Matches that begin in the run, or just before it. What follows the run is read too, to see where they end."""
    for match in re.compile(source).finditer(context.text, max(run[0] - before, 0), run[1] + 64):
        if match.start() < run[1]:
            yield match


def _ibans(context: Context, run: Place) -> Iterator[Place]:
    for match in _near(_IBAN, context, run, before=16):
        from stdnum import iban

        # The next word may look like one more group, so each possible end is tried.
        for group in reversed([*re.finditer(r"[A-Za-z0-9]+", match[1])]):
            end = match.end() + group.end()
            if iban.is_valid(context.text[match.start() : end], check_country=False):
                yield match.start(), end
                break


def _cards(context: Context, run: Place) -> Iterator[Place]:
    for match in _near(_CARD, context, run):
        from stdnum import luhn

        start = match.start()
        # Three more digits may be the security code.
        for end in [match.start("tail"), match.end()] if match["tail"] else [match.end()]:
            number = digits_of(context.text[start:end])
            if luhn.is_valid(number) and len(set(number)) > 1 and not re.fullmatch(_TIMESTAMP, number):
                label = context.label("CARD", start, end)
                if label or (label is None and re.fullmatch(_ISSUED, number)):
                    yield start, end
                    break


def _ssns(context: Context, run: Place) -> Iterator[Place]:
    for match in _near(_SSN, context, run):
        label = context.label("SSN", *match.span())
        if label is None and match[1].strip(" ."):
            from stdnum.us import ssn

            label = ssn.is_valid(digits_of(match[0]))
        if label:
            yield match.span()


def _phones(context: Context, run: Place) -> Iterator[Place]:
    for match in _near(_PHONE, context, run):
        number, start = match[1], match.start()
        if len(digits_of(number)) < 7 or re.fullmatch(_NO_PHONE, number):
            continue
        label = context.label("PHONE", *match.span())
        if label and len(digits_of(number)) <= 15:
            yield match.span()
        elif label is not False or "+" in number:
            # Another number may follow after a space.
            for end in [len(number), *reversed([gap.start() for gap in re.finditer(" ", number)])]:
                if _is_dialable(number[:end]):
                    yield start, match.end() if end == len(number) else start + end
                    break


def _is_dialable(number: str) -> bool:
    digits = digits_of(number)
    if not 8 <= len(digits) <= 16:
        return False
    if "+" in number or re.fullmatch(_NORTH_AMERICAN, number):
        number, regions = re.sub("^00", "+", number), ["US"]
    elif digits[0] == "0" and len(digits) in (10, 11) and re.fullmatch(r"\(?\d{2,5}\)?(?:[ .]\d{2,6}){1,4}", number):
        regions = [*_TRUNK_REGIONS]
    else:
        return False
    import phonenumbers

    try:
        return any(phonenumbers.is_valid_number(phonenumbers.parse(number, region)) for region in regions)
    except phonenumbers.NumberParseException:
        return False


# Surest first: the digits of an IBAN are no card, and those of a card no phone number.
NUMBER_KINDS: dict[str, Callable[[Context, Place], Iterator[Place]]] = {
    "IBAN": _ibans,
    "CARD": _cards,
    "SSN": _ssns,
    "PHONE": _phones,
}
