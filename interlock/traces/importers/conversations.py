"""Messages, and the requests and responses that hold them. Providers' shapes overlap, so parts are told apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import anthropic, openai_chat, openai_responses
from .building import MEDIA, TEXT, Run, UnreadableError, decoded, given, identifier, needed

_REQUESTS, _RESPONSES = ("request", "request_body", "body"), ("response", "response_body")


def is_message(record: dict[str, Any]) -> bool:
    return "role" in record or openai_responses.is_item(record)


def request_of(record: dict[str, Any]) -> dict[str, Any] | None:
    """The record itself, or what a log or a batch file wraps."""
    for each in _unwrapped(record, _REQUESTS):
        if isinstance(each.get("messages"), list) or isinstance(each.get("input"), list):
            return each
        if isinstance(each.get("input"), str) and ("model" in each or each is not record):
            return each
    return None


def response_of(record: dict[str, Any]) -> dict[str, Any] | None:
    for each in _unwrapped(record, _RESPONSES):
        is_output = isinstance(each.get("output"), list) and not is_message(each)
        if is_output or isinstance(each.get("choices"), list) or (each is not record and "role" in each):
            return each
    return None


def _unwrapped(record: dict[str, Any], keys: Iterable[str]) -> list[dict[str, Any]]:
    wrapped = [each for key in keys if isinstance(each := decoded(record.get(key)), dict)]
    return [*wrapped, *(body for each in wrapped if isinstance(body := decoded(each.get("body")), dict)), record]


def read(run: Run, records: list[tuple[int, Any]]) -> None:
    previous = ""
    for line, record in records:
        with run.reading(f"line {line}"):
            if isinstance(record, list):
                _add_all(run, record)
            elif is_message(record):
                add_message(run, record)
            else:
                previous = _add_exchange(run, record, previous)


def _add_exchange(run: Run, record: dict[str, Any], previous: str) -> str:
    """Returns the id of the response, which the next request may go on from."""
    request, response = request_of(record) or {}, response_of(record) or {}
    if not previous:
        run.id = identifier(record, "id", "custom_id") or identifier(response, "id") or run.id
    if (request.get("previous_response_id") or response.get("previous_response_id") or previous) != previous:
        run.lacks("it goes on from an earlier response, which is not just before it in the file")
    for side in request, response:
        with run.reading("tools"):
            for tool in given(side, "tools", list) + given(side, "functions", list):
                run.lists(tool)
    add_content(run, "system", request.get("system") or request.get("instructions"))
    for said in request.get("messages"), request.get("input"):
        if said:
            _add_all(run, said if isinstance(said, list) else [{"role": "user", "content": said}])
    if "role" in response:
        add_message(run, response)
    elif response:
        run.next_turn()
        answers = [needed(choice, "message", dict) for choice in given(response, "choices", list)]
        _add_all(run, answers or given(response, "output", list), one_turn=True)
    elif any(record.get(key) and not _is_refusal(record[key]) for key in (*_RESPONSES, "output")):
        raise UnreadableError("its response is in a form that is not known")
    return identifier(response, "id")


def _is_refusal(response: Any) -> bool:
    """The provider answered with an error, so the model did nothing."""
    return any(each.get("error") for each in _unwrapped({"response": response}, _RESPONSES))


def _add_all(run: Run, messages: list[Any], *, one_turn: bool = False) -> None:
    for number, message in enumerate(messages, 1):
        with run.reading(f"message {number}"):
            add_message(run, message, same_turn=one_turn)


def add_message(run: Run, message: Any, *, same_turn: bool = False) -> None:
    kind = given(message, "type", str)
    if kind not in ("", "message") and ("role" not in message or openai_responses.is_item(message)):
        return openai_responses.add_item(run, kind, message)
    if (role := needed(message, "role", str).lower()) in ("tool", "function"):
        return openai_chat.add_result(run, message)
    if not same_turn:
        run.next_turn()
    if not message.keys() & {"content", "tool_calls", "function_call", "refusal", "audio"}:
        raise UnreadableError('"content" is missing')
    add_content(run, role, message.get("content") or message.get("refusal"))
    return openai_chat.add_calls(run, message)


def add_content(run: Run, role: str, content: Any) -> None:
    for part in content if isinstance(content, list) else [content or ""]:
        with run.reading(f"a message from {role!r:.40}"):
            if isinstance(part, str):
                run.says(role, part)
            elif (kind := needed(part, "type", str)) in TEXT:
                run.says(role, needed(part, "refusal" if kind == "refusal" else "text", str))
            elif kind not in MEDIA:
                anthropic.add_block(run, kind, part)
