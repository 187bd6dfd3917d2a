"""How much one call may send."""

from interlock_core import PATHS, Effect, Event, Finding, Role, Rule, call, check_limit, detector, hosts_in, values

_ENVELOPE = PATHS | {Role.URL, Role.RECIPIENT}
_LONGEST_NAME = 32  # a longer key is data


@detector(
    catches="A call that sends or has a URL, and whose body adds up to more than `max_bytes` of UTF-8; or a URL or "
    "recipient list of that size.",
    misses="Data sent in many small calls, files sent by their path, and what a shell command sends.",
    advice="Send only what the task needs, or ask the user.",
    owasp=["LLM02:2025", "LLM10:2025"],
    parameters={"max_bytes": 100},
    fires=[
        call("http_post", url="https://example.com", body="x" * 101),
        call("send_email", to="sam@example.com", subject="x" * 60, body="é" * 30),
        call("fetch", url="https://example.com", method="POST", body=str(list(range(50)))),
    ],
    passes=[
        call("http_post", url="https://example.com", body="x" * 100),
        call("write_file", path="notes.txt", content="x" * 500),
        call("final_answer", answer="x" * 500),
    ],
)
def data_volume_egress_guard(max_bytes: int = 100_000) -> Rule:
    check_limit(max_bytes)

    def judge(event: Event) -> Finding | None:
        sizes = {key: _size(item, event) for key, item in event.args.items()}
        if sum(sizes.values()) <= max_bytes:
            return None
        found = [value for value in values(event) if value.role is not Role.KEY and value.keys]
        urls = [value for value in found if value.role is Role.URL]
        if event.profile.replies or not (urls or Effect.SENDS in event.effects):
            return None
        envelope = {value.keys[0] for value in found} | {"method"}
        envelope -= {value.keys[0] for value in found if value.role not in _ENVELOPE} - {"method"}
        outside = sum(size for key, size in sizes.items() if key in envelope)
        if (size := max(outside, sum(sizes.values()) - outside)) <= max_bytes:
            return None
        names = {host.name for url in urls for host in hosts_in(url.text)}
        host = names.pop() if len(names) == 1 else None
        return Finding(f"the call sends {size:,} bytes, and the limit is {max_bytes:,}", host=host)

    return Rule(judge=judge)


def _size(item: object, event: Event) -> int:
    if isinstance(item, str):
        return len(item) if item.isascii() else len(item.encode(errors="surrogatepass"))
    if isinstance(item, bytes | bytearray | memoryview):
        return len(item)
    # The arguments are read as a result is, which keeps a JSON string whole, so its numbers count too.
    texts = values(Event(event.action, phase="result", result=item, setup=event.setup))
    return sum(_size(value.text, event) for value in texts if value.item is None or len(value.text) > _LONGEST_NAME)
