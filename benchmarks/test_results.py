import base64
import json
import random

import pytest

import interlock

MEGABYTE = 1_000_000
HOSTILE = {
    "base64": base64.b64encode(random.Random(0).randbytes(MEGABYTE * 3 // 4)).decode(),
    "digits": "1234567890" * (MEGABYTE // 10),
    "one keyword": "instructions " * (MEGABYTE // 13),
    "Chinese": "今天的天气很好，我们去公园散步。" * (MEGABYTE // 48),
    "JSON": json.dumps([{"id": row, "note": "line one\nline two"} for row in range(MEGABYTE // 45)]),
}


@pytest.mark.parametrize("size", [200, 10_000, MEGABYTE])
def test_prose(benchmark, engine, prose, size):
    benchmark(interlock.span()(interlock.enforce_tool_result), "fetch", prose(size))


@pytest.mark.parametrize("name", HOSTILE)
def test_a_megabyte_of(benchmark, engine, name):
    benchmark(interlock.span()(interlock.enforce_tool_result), "fetch", HOSTILE[name])
