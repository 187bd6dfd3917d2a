import hashlib
import hmac

import interlock
from interlock.detectors import content_digest_stamp, event_hmac_stamp, provenance_origin_tag, sequence_number_stamp


def test_stamps_label_the_event_and_leave_the_call_alone():
    seen = []
    rules = [event_hmac_stamp("key"), content_digest_stamp(), sequence_number_stamp(), provenance_origin_tag()]
    interlock.install(rules, audit=lambda event, decision: seen.append(event.labels))
    for calls in 2, 1:
        with interlock.span("kim"):
            for _ in range(calls):
                assert interlock.enforce_tool_call("send", {"b": "é", "a": [1]}) == {"b": "é", "a": [1]}
    text = b'["send",{"a":[1],"b":"\\u00e9"}]'
    assert seen[0]["hmac"] == hmac.new(b"key", text, "sha256").hexdigest()
    assert seen[0]["digest"] == hashlib.sha256(text).hexdigest()
    assert [labels["sequence"] for labels in seen] == [1, 2, 1]
    assert (seen[0]["provenance"]["principal"], seen[0]["provenance"]["action"]) == ("kim", "send")
