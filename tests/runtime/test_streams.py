import pytest

import interlock
from interlock import Blocked, Verdict, guard
from interlock_core import Pattern, Role, Rule

TOKEN = "tok_" + "a1" * 10


@pytest.fixture(autouse=True)
def policy(word_rule):
    tokens = Rule(roles={Role.RESULT}, patterns=[Pattern(r"tok_\w{20,}", ["tok_"])], verdict=Verdict.MODIFY, mask="X")
    interlock.install([word_rule("forbidden words", {Role.RESULT}), tokens])


@pytest.fixture(params=["sync", "async", "returned"])
def drain(request):
    """Runs a guarded generator of the given chunks, appending what it delivers to a list."""

    async def run(chunks, delivered):
        def produce():
            yield from chunks

        async def produce_async():
            for chunk in chunks:
                yield chunk

        if request.param == "async":
            async for chunk in guard()(produce_async)():
                delivered.append(chunk)
        else:
            for chunk in guard()(produce if request.param == "sync" else lambda: iter(chunks))():
                delivered.append(chunk)
        return delivered

    return run


async def test_clean_chunks_arrive_as_they_were(drain):
    chunks = ["a tok_", "en ", "", b"\xff", {"n": 1}, "word " * 900, "end"]
    assert await drain(chunks, []) == chunks


async def test_a_phrase_split_across_chunks_is_stopped(drain):
    delivered = []
    with pytest.raises(Blocked):
        await drain(["x " * 3000, "forb", "idden w", "ords", "rest"], delivered)
    assert delivered[1:] == ["forb", "idden w"]


@pytest.mark.parametrize("size", [1, 3, 7, 50])
@pytest.mark.parametrize("encode", [str, str.encode])
async def test_a_secret_split_across_chunks_is_masked(drain, size, encode):
    text = encode(f"key {TOKEN} and " + "filler " * 400 + TOKEN)
    delivered = await drain([text[at : at + size] for at in range(0, len(text), size)], [])
    joined = text[:0].join(delivered)
    assert encode("a1") not in joined
    assert joined.count(encode("X")) == 2
    assert joined.count(encode("filler ")) == 400


def test_a_generator_stays_lazy_and_keeps_send_and_close():
    steps = []

    @guard()
    def echo():
        try:
            steps.append((yield "first\n"))
            yield "second\n"
        finally:
            steps.append("closed")

    stream = echo()
    assert (next(stream), steps) == ("first\n", [])
    assert stream.send("hello") == "second\n"
    stream.close()
    assert steps == ["hello", "closed"]


def test_an_error_in_mid_stream_is_checked():
    @guard()
    def fail():
        yield "fine"
        raise OSError("forbidden words")

    with pytest.raises(Blocked):
        list(fail())


@pytest.mark.parametrize("text", ["forbidden words", TOKEN])
async def test_text_split_across_structured_chunks_is_stopped(drain, text):
    with pytest.raises(Blocked):
        await drain([{"id": "a", "delta": {"text": part}} for part in (text[:6], text[6:12], text[12:])], [])


BODY = "aB3dE6gH9" * 4


def in_chunks(text, size):
    return (text[at : at + size] for at in range(0, len(text), size))


@pytest.mark.parametrize("size", [1, 3, 16])
@pytest.mark.parametrize(
    "line",
    [
        f"ghp_{BODY}",
        f"mysql -h db -u root -p{BODY}",
        f"Set-Cookie: a=b; c=d; e=f; sessionid={BODY}",
        f"db://u:{BODY}@h/a",
    ],
)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda rule: rule,
        lambda rule: interlock.only_for({"read_*"}, rule),
        lambda rule: interlock.as_action("read", rule),
        lambda rule: interlock.only_for({"read_log"}, interlock.as_action("read", rule)),
    ],
)
def test_no_part_of_a_streamed_secret_is_delivered(wrap, line, size):
    interlock.install([wrap(interlock.detectors.secret_redactor())])
    text = f"Here it is: {line}\nAnd that is all."
    shown = "".join(interlock.enforce_tool_result("read_log", in_chunks(text, size)))
    assert BODY[:3] not in shown
    assert shown.endswith("\nAnd that is all.")


def test_a_function_that_may_rewrite_is_given_whole_lines():
    def redact(event):
        return redactor(event)

    redactor, redact.phase = interlock.detectors.secret_redactor(), "result"
    interlock.install([redact])
    shown = "".join(interlock.enforce_tool_result("cat", in_chunks(f"Use ghp_{BODY}\nDone", 5)))
    assert shown == "Use [REDACTED SECRET]\nDone"


def test_ordinary_chunks_are_not_held():
    interlock.install(preset="default")
    source = iter(["Building", " step 1 finished", " step 2 finished"])
    assert next(interlock.enforce_tool_result("build", source)) == "Building"
    assert next(source) == " step 1 finished"
