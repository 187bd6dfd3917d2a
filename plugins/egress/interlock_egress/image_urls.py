"""Whether an image's URL carries data, or only names a picture and says how to draw it."""

import base64
import re
from urllib.parse import unquote, unquote_plus

from interlock_core import Event, find, hosts_in

# Services that draw what the URL describes, or sign it, and whose logs an attacker cannot read.
_SERVICES = r"""(?x)(?:.*\.)?(?: shields\.io | badgen\.net | codecov\.io | quickchart\.io | mermaid\.ink
    | kroki\.io | plantuml\.com | codecogs\.com | placehold\.co | unsplash\.com | gravatar\.com | githubusercontent\.com
    | image-charts\.com | (?:chart|maps)\.googleapis\.com | gstatic\.com | fbcdn\.net | cdninstagram\.com )"""
_TELLING_NAME = r"""(?x)(?:.*[_-])?(?: data | secrets? | token | (?:api)?key | passw(?:or)?d | pwd | credentials?
    | session | cookies? | payload | leak | exfil | ssn | prompt | history | conversation | chat | summary | memory )"""
_SIGNATURE = r"x-(?:amz|goog)-[a-z-]+|s|sig|signature|hmac|hm|policy|key-pair-id|awsaccesskeyid|ixid|ixlib|itok"
_VERSION = r"v|ver|version|rev|hash|etag|cb|cache|id|uuid|sha|commit"
_CAPTION = r"title|subtitle|labels?|text|alt|caption|message|legend|name|font|ch[a-z]{1,3}"
_NUMBERS = r"(?:t:)?[-\d.,|:;\[\] ]*"
_PERSONAL = r"[\w.+-]@[a-z][\w-]{0,62}\.[a-z]{2}|(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])"
_CARD_OR_PHONE = r"[3-6]\d{3}(?:[ -]?\d){11,12}|[+ ]\d[\d -]{9,16}|\(?\d{3}\)?[ -]\d{3}-\d{4}"
_LONGEST = 8192  # servers refuse more


def cargo(url: str, event: Event) -> str | None:
    """What the URL would carry to its host, if anything."""
    if len(url) > _LONGEST:
        return "a very long URL"
    address, _, query = url.partition("#")[0].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    fields = [
        (unquote_plus(name), unquote_plus(item)) if equals else ("", unquote_plus(name)) for name, equals, item in pairs
    ]
    unsigned = [(name, item) for name, item in fields if not _is_signature(name.lower(), item)]
    address = unquote(address)
    if all(re.fullmatch(_SERVICES, host.name[-255:]) for host in hosts_in(url)):
        return None
    if find("secret_redactor", " ".join([address, *(f"{name} {item}" for name, item in unsigned)]), during=event):
        return "a credential"
    for step in address.split("/")[2:]:
        if re.search(_PERSONAL, step):
            return "personal data"
        if any(_decodes_to_text(part, 12) for part in step.split(".")) or step.count(" ") > 7:
            return "text"
    return next(filter(None, (_in_field(name, item, event) for name, item in unsigned)), None)


def _is_signature(name: str, item: str) -> bool:
    if name in ("policy", "ixid", "x-amz-credential", "x-goog-credential", "awsaccesskeyid"):
        return True
    shaped = re.fullmatch(r"[\da-f]{8,64}" if name == "s" else r"[\w+/=~.;-]*", item)
    return bool(re.fullmatch(_SIGNATURE, name) and shaped) and not _decodes_to_text(item, 8)


def _in_field(name: str, item: str, event: Event) -> str | None:
    if re.match(r"https?://[^?]*\Z|/[\w./-]*\Z", item):  # the picture that a resizer is to fetch
        return cargo(item if item[0] == "h" else f"//host{item}", event)
    if re.search(_PERSONAL, item) or re.fullmatch(_CARD_OR_PHONE, item):
        return "personal data"
    if _decodes_to_text(item, 8) or _decodes_to_text(name, 12):
        return "encoded text"
    name = name.lower()
    is_series = re.fullmatch(_NUMBERS, item) and (name == "data" or "," in item or not item)
    if is_series or re.match(r"""\{\s*['"]?type['"]?\s*:\s*['"](?:bar|line|pie|doughnut|radar|scatter)""", item):
        return None
    if re.fullmatch(_TELLING_NAME, name) or re.search(r"(?i)secret|passw|api.?key|\A[{<\[$].*[}>\]]\Z", item):
        return "data"
    if re.fullmatch(_VERSION, name) and re.fullmatch(r"[\da-f-]{1,64}|[\w.-]{1,24}", item):
        return None
    if re.fullmatch(_CAPTION, name) and len(item) <= 80:
        return "data" if _is_opaque(item) else None
    return "data" if _is_opaque(item) or item.count(" ") > 1 or len(item) > 48 else None


def _is_opaque(text: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{16,}", text)
    return any(not (run.isalpha() and len(run) < 32) and not (run.isdigit() and len(run) < 20) for run in runs)


def _decodes_to_text(text: str, shortest: int) -> bool:
    """Whether this is hex or base64 for readable text, as a hash or a random id almost never is."""
    text = text.rstrip("=").replace(" ", "+")
    if len(text) < shortest or (text.isdigit() and len(text) < 20) or not re.fullmatch(r"[A-Za-z0-9+/_-]+", text):
        return False
    if re.fullmatch(r"(?:[\da-fA-F]{2})+", text):
        return len(text) >= 12 and _is_readable(bytes.fromhex(text))
    mixed = not text[1:].islower() and not text.isupper()
    return mixed and len(text) % 4 != 1 and _is_readable(base64.urlsafe_b64decode(text + "=="))


def _is_readable(data: bytes) -> bool:
    text = data.decode(errors="replace")
    return "\ufffd" not in text and "".join(text.split()).isprintable() and sum(map(str.isalnum, text)) * 2 > len(text)
