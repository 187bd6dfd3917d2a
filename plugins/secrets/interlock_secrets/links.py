"""Links and invitations that are meant to be passed on. A mask in one would only break it."""

import re

from interlock_core import Value

from .vendors import ISSUERS

_LONGEST = 4096  # a signed link that carries a session token
_LINK_TEXT = r"[\w.~:/?#@!$&*+=%;\\-]*+"
_HOST = r"(?a)(?<![\w.@-])(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}(?::\d{1,5})?(?=\\?/|\?)"

_SHARING_HOSTS = r"""(?ix)(?:[\w-]+\.)*(?:
    zoom\.(?:us|com) | zoomgov\.com | teams\.(?:microsoft|live)\.com | webex\.com | gotomeeting\.com | goto\.com
    | ringcentral\.com | whereby\.com | jit\.si | 8x8\.vc | chime\.aws | meeting\.tencent\.com | calendly\.com
    | cal\.com | (?:meet|calendar|docs|drive)\.google\.com | outlook\.(?:office|office365|live)\.com
    | sharepoint\.com | 1drv\.ms | onedrive\.live\.com | dropbox\.com | box\.com | pan\.baidu\.com | wetransfer\.com
    | notion\.(?:so|site) | figma\.com | miro\.com | loom\.com | canva\.com | docusign\.(?:net|com)
    )[/?]"""
# What a link on any other host calls itself. A link that signs its holder in or resets a password is not among these.
_SHARING_PATH = r"""(?ix)[^?#]*?/(?:
    j | join | meet | meetings? | webinars? | rooms? | calendars? | ical | rsvp | bookings? | invit(?:es?|ations?)
    | s | shared? | shares | sharing | surveys? | unsubscribe
    )[/?.]"""
_DOCUMENT = r"""(?ix)[^?#]*\.(?:
    pdf | docx? | xlsx? | pptx? | od[tsp] | rtf | csv | zip | ics | png | jpe?g | gif | svg | webp | mp[34] | mov | webm
    )\?"""
_PARAMETER = r"(?:[?&#]|&amp;|\\u0026)([\w.-]{1,40})=[^&?#]*\Z"
_PASS = r"(?i)pwd|password|jwt|tk?|authkey|(?:(?:share|sharing|invite|invitation|join|guest)[_-]?)?token|sig|signature"
_SIGNATURE = r"(?i)x-(?:amz|goog)-[\w-]+|awsaccesskeyid"
_OWN_NAME = r"(?i)(?:card|(?<![a-z])(?:cc|ccn|pan|tel)|phone|mobile)(?:[_-]?(?:number|num|no))?=\Z"

_MEETING = r"(?:meeting|webinar|conference)"
_INVITATION = rf"(?i)\b{_MEETING}(?: |[ ](?:id|number|code)\b[^\n]{{0,40}}(?:\s|\\[rn]){{1,8}})password\W{{1,6}}\Z"
_JOIN_KEYS = frozenset({"join_url", "joinUrl", "joinWebUrl", "meetingNumber", "meeting_url"})


def link_before(text: str, start: int) -> str:
    """The link that `start` stands in, from its host up to there. It is empty outside a link."""
    backward = re.match(_LINK_TEXT, text[max(start - _LONGEST, 0) : start][::-1], re.ASCII)
    if not backward or "." not in backward[0]:
        return ""
    word = re.split(r"\\[nrt]|(?<!&amp);|://", backward[0][::-1].replace("\\/", "/"))[-1]
    return word[host.start() :] if (host := re.search(_HOST, word)) else ""


def parameter_of(link: str) -> str:
    """The name of the parameter that the beginning of a link ends in."""
    return found[1] if (found := re.search(_PARAMETER, link)) else ""


def is_signature(parameter: str) -> bool:
    return re.fullmatch(_SIGNATURE, parameter) is not None


def _is_shared(link: str) -> bool:
    return any(re.match(kind, link) for kind in (_SHARING_HOSTS, _SHARING_PATH, _DOCUMENT))


def is_pass(name: str, text: str, start: int) -> bool:
    """Whether the credential `name` at `start` only admits its holder to one meeting or document."""
    link = link_before(text, start)
    if not link:
        return name not in ISSUERS and re.search(_INVITATION, text[max(start - 80, 0) : start]) is not None
    parameter = parameter_of(link)
    admits = is_signature(parameter) or (name not in ISSUERS and re.fullmatch(_PASS, parameter) is not None)
    return admits and _is_shared(link)


def is_meeting_password(field: Value) -> bool:
    """A meeting service gives the password in a field beside the link."""
    return field.key.lower().endswith("password") and not _JOIN_KEYS.isdisjoint(field.holder)


def is_part_of_link(kind: str, text: str, start: int, end: int) -> bool:
    """Whether what looks like personal data of this kind is an identifier in a link."""
    if " " in text[start:end] or not (link := link_before(text, start)):
        return False
    if kind in ("CARD", "PHONE"):
        return re.search(_OWN_NAME, link[-40:]) is None
    return kind == "EMAIL" and re.match(_SHARING_HOSTS, link) is not None
