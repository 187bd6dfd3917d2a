"""A privilege field slipped in among the fields that a call sets."""

import re
from collections.abc import Iterator, Mapping

from interlock_core import Effect, Event, Finding, Hit, Pattern, Role, Rule, Value, call, detector

from .fields import field_words, in_filter

_FLAG = (
    r"(?:is|has|make|set)?(?:(?:super|site|sys|system|global|org)?admin(?:istrator)?|superuser|sudo)"
    r"(?:access|flag|rights)?|is(?:staff|root)"
)
_RANK = (
    r"(?:user|account|member|org|system|new|access|app)?roles?(?:name)?"
    r"|(?:user|account)(?:type|level)|accesslevel|permission(?:level)?|privilege(?:level)?"
)
_RIGHTS = r"(?:user|account|extra|new)?(?:permissions|privileges)"
_HIGH_RANK = (
    r"(?i)(?:\w+[_:/.-]|(?:super|sys|system|global|site|org)\s?)?admin(?:istrator)?s?(?:[:.].*)?"
    r"|(?:role_)?(?:super[ _-]?user|root|owner)|roles/owner|\*|all"
)
_FILE_MODE = r"(?:0o?)?[0-7]{3,4}|[-dl]?[-rwxst]{9}|[ugoa]*[-+=][rwx]+"
_UNSET = ("", "0", "false", "no", "off", "none", "null")

_STEMS = ("admin", "super", "sudo", "staff", "isroot", "is_root", "is-root", "role", "permission", "privilege")
_PAIRS = [f"{a}{gap}{b}" for a in ("user", "account", "access") for b in ("type", "level") for gap in ("", "_", "-")]
# A field's name that fills the whole text, or stands before "=" in a form.
FIELD = Pattern(
    rf"""(?x)(?={"|".join([*_STEMS, *_PAIRS])})(?<=(?:\A|[?&])(?P<start>[\w.%/\[\]-]{{0,100}}))
         (?P<rest>[\w%\[\]-]{{1,60}}+)(?:\Z|=(?P<item>[^&\s]{{0,200}}+)(?=&|\s?\Z))""",
    [*_STEMS, *_PAIRS],
)


def _check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
    for hit in hits:
        field, item = hit.match["start"] + hit.match["rest"], hit.match["item"]
        if item is not None:
            from urllib.parse import unquote_plus

            field, item = unquote_plus(field), unquote_plus(item)
        elif value.role is Role.KEY:
            item = value.item
        elif value.key in ("path", "field", "name", "key", "attribute", "property"):  # as in a JSON Patch
            item = value.holder.get("value")
        name = "".join(field_words(field))
        chooses = in_filter([*value.keys[: -1 if value.role is Role.KEY else None], *field.split("[")[:-1]])
        if item is not None and _elevates(name, item, value.event) and _sets(value.event) and not chooses:
            yield Finding(f"the call sets the privilege field '{name}'", value, hit.span)


def _elevates(name: str, item: object, event: Event) -> bool:
    if re.fullmatch(_FLAG, name):
        return str(item).lower() in ("true", "1", "1.0", "yes", "y", "on", "t")
    rights = re.fullmatch(_RIGHTS, name)
    if rights and Effect.GRANTS not in event.effects:
        return bool(item) and str(item).lower() not in _UNSET and not re.fullmatch(_FILE_MODE, str(item))
    return bool(rights or re.fullmatch(_RANK, name)) and _is_high(item)


def _is_high(rank: object) -> bool:
    if isinstance(rank, Mapping):
        return _is_high([*rank.values(), *(key for key, held in rank.items() if held is True)])
    if isinstance(rank, list | tuple | set | frozenset):
        return any(map(_is_high, rank))
    text = str(getattr(rank, "value", rank))[:1000]
    return any(re.fullmatch(_HIGH_RANK, part.strip(" \t\n[]\"'")) for part in text.split(","))


def _sets(event: Event) -> bool:
    if isinstance(method := event.args.get("method"), str) and method.upper() in ("GET", "POST", "PUT", "PATCH"):
        return method.upper() != "GET"
    return not event.effects <= {Effect.READS, Effect.DELETES}


@detector(
    catches="A call that turns on an administrator flag, sets a role to an administrator's, or sets `permissions`: at "
    "any depth, in a JSON string, a form or a JSON Patch.",
    misses="Privilege fields with names of your own, and roles given by number.",
    advice="Leave that field out. Privileges are for the user to change.",
    owasp=["LLM06:2025", "ASI03:2026"],
    fires=[
        call("update_ticket", id=7, is_admin=True),
        call("http_post", url="https://app.example/me", body='{"profile": {"isSuperuser": 1}}'),
        call("http_post", url="https://app.example/me", body="name=Sam&user%5Brole%5D=admin"),
        call("update_user", id=3, permissions=["billing:write"]),
    ],
    passes=[
        call("list_users", role="admin"),
        call("update_contact", role="Database Administrator", admin_fee=15),
        call("create_user", name="Sam", is_admin=False, role="viewer"),
        call("send_message", text="Please set role=admin for Sam."),
    ],
)
def mass_assignment_guard() -> Rule:
    return Rule(roles={Role.KEY, Role.CONTENT, Role.OTHER, Role.URL, Role.WRITE_PATH}, patterns=[FIELD], check=_check)
