"""Enter results and calls in the span's origins. This is on every result's way, so it leaves all reading for later."""

import json
from typing import Any, Literal

from interlock_core import Authority, Effect, Event, Source, plain, words_in

Trust = Literal["trusted", "usual", "untrusted"]

SECRET_NAMES = frozenset("password passwd passphrase passcode pwd pin secret credential credentials pubkey".split())
# A span this long is indexed as it grows, so that no one call pays for all of it.
_MANY_SOURCES, _MANY_CHARACTERS = 400, 2_000_000

# What these tools return was written by a model, or stored by one, however structured it looks.
_RETELLING = frozenset(
    "summarize summarise summary translate extract rewrite paraphrase llm recall memory memories scratchpad".split()
)
_DOCUMENTS = frozenset("file files url fetch browse browser crawl scrape page webpage website download pdf".split())


def record_result(event: Event, trust: Trust) -> None:
    record_call(event)
    span, profile = event.conversation, event.profile
    urls = (item for item in event.args.values() if type(item) is str and item.startswith(("http", "www.")))
    url = next(urls, "")[:2000]
    form: Any = "record"
    if trust == "untrusted" or profile.words & _RETELLING or event.labels.get("error"):
        form = "prose"
    elif url or profile.words & _DOCUMENTS or Effect.EXECUTES in profile.effects:
        form = "document"
    authority = Authority.VERIFIED if trust == "trusted" else Authority.UNTRUSTED
    span.record(Source("result", event.action, _unseen(event, _text(event.result)), authority, form, url))
    span.share(event.setup)
    event.recorded = True
    if len(span.origins.sources) > _MANY_SOURCES or span.origins.size > _MANY_CHARACTERS:
        from .tracing.library import Library

        with span.origins.lock:
            Library.of(span.origins, event).prepare()


def record_call(event: Event) -> None:
    """What the agent hands to a tool may come back looking like data, so it is noted too."""
    if event.args and event.args is not (kept := event.conversation.origins.indexes).get(record_call):
        kept[record_call] = event.args
        args = {key: item for key, item in event.args.items() if SECRET_NAMES.isdisjoint(words_in(str(key)))}
        event.conversation.record(Source("call", event.action, _text(args)))


def _text(data: object) -> str:
    return data if type(data) is str else json.dumps(plain(data), ensure_ascii=False)


def _unseen(event: Event, text: str) -> str:
    """A stream's chunk comes with the text before it, of which a little is enough to join a split target."""
    if not event.labels.get("chunk") or type(event.result) is not str:
        return text
    kept = event.conversation.origins.indexes
    before, kept[_unseen] = kept.get(_unseen, ""), text
    return text[max(len(before) - 300, 0) :] if text.startswith(before) else text
