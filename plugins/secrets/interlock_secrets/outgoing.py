"""Whether text goes out to other readers, or is put in the one place where the real value is needed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from interlock_core import Effect, Event, Finding, Hit, Role, Rule, Value, values, words_in

from .destinations import is_local, takes_field
from .fields import has_role


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words in a tool's name.
_FORMS = _set("type fill input keys keyboard paste form computer browser playwright puppeteer selenium")
_COMMITS = _set("commit commits git")
_RECORDS = _set("""crm salesforce hubspot pipedrive airtable record records contact contacts lead leads customer
    customers employee employees patient account profile sql db database postgres mysql sqlite mongodb
    secret secrets vault env variable variables config""")
_OVERWRITES = _set("update edit replace patch modify overwrite save write put set upsert")
_DOCUMENTS = _set("page pages wiki doc docs document article note notes block blocks content confluence notion")
_OWN_NOTES = _set("todo todos plan agent subagent")
_PUBLISHED = _set("""comment comments issue issues ticket tickets pull review discussion gist page message messages
    email mail reply""")

_PROSE_KEY = r"(?i)body|text|content|message|msg|note|comment|description|summary|subject|title|rows|values|cells"
_REQUEST_DEPTH = 2  # an argument such as `json`, and a field of it


def only_outgoing(rule: Rule) -> Rule:
    """The same rule, less its findings in content that does not go out."""

    def check(value: Value, hits: list[Hit]) -> Iterator[Finding]:
        return (finding for finding in rule.check(value, hits) if not is_kept(finding))

    return replace(rule, check=check)


def is_kept(finding: Finding) -> bool:
    """Whether a finding is in content that is typed, stored or committed, or that a request signs in with."""
    value, start, end = finding.place
    if value.role not in (Role.CONTENT, Role.KEY) or not has_role(value, {Role.CONTENT}):
        return False
    event = value.event
    if event.once(_keeps_everything):
        return True
    is_whole = end - start == len(value.text.strip())
    if Effect.SENDS not in event.effects or "crm" in event.profile.words:
        return is_whole and not re.search(_PROSE_KEY, value.key)
    urls = event.once(_destinations)
    if not urls or len(value.keys) > _REQUEST_DEPTH:
        return False
    field = value.key if is_whole else field_before(value.text[max(start - 80, 0) : start])
    return all(takes_field(url, field, finding.detail) for url in urls)


def stays_local(event: Event) -> bool:
    urls = event.once(_destinations)
    return bool(urls) and all(map(is_local, urls))


def field_before(text: str) -> str:
    """The name of the form's or the JSON object's field whose value follows `text`."""
    found = re.search(r"""(?:(?:\A|[&?])([\w-]+)=|[{,]\s*["']([\w-]+)["']\s*:\s*["'])\Z""", text)
    return (found[1] or found[2]) if found else ""


def _keeps_everything(event: Event) -> bool:
    named = event.profile.words
    own = set(words_in(event.action.rpartition("__")[2]))
    if own & _OVERWRITES and own & _DOCUMENTS:  # a mask would be saved over the text that is there
        return True
    if named & _PUBLISHED and not (own & _FORMS and own.isdisjoint(_PUBLISHED)):
        return False
    if named & _FORMS or own & _COMMITS or own >= {"push", "files"}:
        return True
    return Effect.SENDS not in event.effects and bool(named & _RECORDS or own & _OWN_NOTES or own == {"task"})


def _destinations(event: Event) -> list[str]:
    return [value.text for value in values(event, {Role.URL})]
