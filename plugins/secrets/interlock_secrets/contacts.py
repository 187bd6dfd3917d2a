"""Contact details stay where they are the point of the call."""

import re

from interlock_core import Event, Role, Value, values

from .personal import digits_of

CONTACT_KINDS = frozenset({"EMAIL", "PHONE", "IBAN"})

_OWN_FIELD = {"EMAIL": "e.?mail", "PHONE": "phone|mobile|fax|whatsapp", "IBAN": "iban"}
_SUBSCRIBER_DIGITS = 9  # what is left of a phone number however its country and trunk codes are written
_NUMBER = r"[0-9][0-9 ().-]{5,22}[0-9]"


def is_the_point(kind: str, text: str, value: Value) -> bool:
    if value.role is Role.REPLY or value.event.conversation.user_said(text):
        return True
    if text == value.text.strip() and re.search(_OWN_FIELD[kind], _field_name(value), re.IGNORECASE):
        return True
    spelling = digits_of(text)[-_SUBSCRIBER_DIGITS:] if kind == "PHONE" else text.replace(" ", "").lower()
    return spelling in value.event.once(_known)


def _field_name(value: Value) -> str:
    """The key, or in {"field": "email", "value": ...} the name beside it."""
    key = value.key
    if key.lower().endswith("value"):
        names = (value.holder.get(name) for name in ("field", "property", "name", "key", "type"))
        return " ".join(name[:100] for name in names if isinstance(name, str))
    return "" if re.search("(?i)body|text|content|message|note|subject", key) else key


def _known(event: Event) -> frozenset[str]:
    """The call's recipients, and the phone numbers that the user gave, each in one spelling."""
    recipients = [value.text.lower() for value in values(event, {Role.RECIPIENT})]
    requests = [request for span in event.conversation.lineage() for request in span.requests]
    known = {text.replace(" ", "") for text in recipients}
    known.update(word for text in recipients for word in re.split(r"""[\s<>,;:"]+""", text))
    for text in recipients + requests:
        known.update(digits_of(number)[-_SUBSCRIBER_DIGITS:] for number in re.findall(_NUMBER, text))
    return frozenset(known)
