"""Records results and calls in the span's origins. This runs on every result, so parsing is left until needed."""

from functools import lru_cache
from typing import Any, Literal

from interlock_core import Authority, Effect, Event, Source, words_in

from .chunks import fresh_text
from .texts import as_json, without_binary

Trust = Literal["trusted", "usual", "untrusted"]

SECRET_NAMES = frozenset("password passwd passphrase passcode pwd pin secret credential credentials pubkey".split())
# A span this long is indexed as it grows, so that no one call pays for all of it.
_MANY_SOURCES, _MANY_CHARACTERS = 400, 2_000_000
_BATCH_CHARACTERS, _LONG_TEXT = 10_000, 2000

# What these tools return was written by a model, or stored by one, however structured it looks.
_RETELLING = frozenset(
    """summarize summarise summary translate extract rewrite paraphrase llm recall memory memories scratchpad ask
    subagent delegate assistant""".split()
)
_DOCUMENTS = frozenset("file files url fetch browse browser crawl scrape page webpage website download pdf".split())


def record_result(event: Event, trust: Trust) -> None:
    span, profile, url = event.conversation, event.profile, ""
    record_call(event)
    for item in event.args.values():
        if type(item) is str and item.startswith(("http", "www.")):
            url = item[:2000]
    form: Any = "record"
    if trust == "untrusted" or not _RETELLING.isdisjoint(profile.words) or event.labels.get("error"):
        form = "prose"
    elif url or not _DOCUMENTS.isdisjoint(profile.words) or Effect.EXECUTES in profile.effects:
        form = "document"
    authority = Authority.VERIFIED if trust == "trusted" else Authority.UNTRUSTED
    if "chunk" in event.labels:
        for stream, text in fresh_text(event):
            span.record(Source("result", event.action, without_binary(text), authority, form, url, None, stream))
    else:
        text = event.result if type(event.result) is str else _without_copies(as_json(event.result), event)
        span.record(Source("result", event.action, without_binary(text), authority, form, url))
    span.share(event.setup, load=False)
    event.recorded = True
    origins = span.origins
    is_long = len(origins.sources) > _MANY_SOURCES or origins.size > _MANY_CHARACTERS
    if is_long and abs(origins.size - origins.indexes.get(record_result, 0)) > _BATCH_CHARACTERS:
        from .tracing.source_index import SourceIndex

        with origins.lock:
            origins.indexes[record_result] = origins.size
            SourceIndex.of(origins, event).prepare()


def record_call(event: Event) -> None:
    """A call's arguments may come back in a result and look like trusted data, so they are recorded too."""
    if not (args := event.args) or args is (kept := (span := event.conversation).origins.indexes).get(record_call):
        return
    kept[record_call] = args
    lines = [
        f"{key}: {item if type(item) is str else as_json(item)}"
        for key, item in args.items()
        if SECRET_NAMES.isdisjoint(name_words(key))
    ]
    span.record(Source("call", event.action, without_binary("\n".join(lines))))


@lru_cache(maxsize=4096)
def name_words(key: object) -> frozenset[str]:
    return frozenset(words_in(str(key)))


def _without_copies(encoded: str, event: Event) -> str:
    """An MCP result often holds its text twice, and one copy of a long text is enough to trace to."""
    long = [text for text in event.texts if len(text) > _LONG_TEXT] if len(encoded) > _LONG_TEXT else []
    if len(long) == 2 and long[0] == long[1]:
        before, _, after = encoded.rpartition(copy := as_json(long[0]))
        return f'{before}""{after}' if copy in before else encoded
    return encoded
