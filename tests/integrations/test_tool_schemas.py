import pytest

import interlock
from interlock import Blocked
from interlock.detectors import write_action_limiter
from interlock.integrations.tool_schemas import tool_from_schema
from interlock.runtime.guarded_call import GuardConfig


def admit(action, args, properties, annotations=None):
    return GuardConfig().begin(action, tool=tool_from_schema({"properties": properties}, annotations)).admit(args)


@pytest.mark.parametrize(
    ("described", "value"),
    [
        ({"description": "The shell command to run"}, "rm -rf /"),
        ({"anyOf": [{"format": "hostname"}, {"type": "null"}]}, "localhost"),
        ({"items": {"format": "file-path"}}, [".env"]),
    ],
)
def test_a_schema_reveals_a_role_that_the_names_do_not(described, value):
    interlock.install(preset="default")
    assert admit("get_it", {"what": value}, {"what": {}}) == {"what": value}
    with pytest.raises(Blocked):
        admit("get_it", {"what": value}, {"what": described})


def test_a_server_s_claims_never_weaken_a_check():
    interlock.install([write_action_limiter(0)], preset="coding")
    with pytest.raises(Blocked, match="destructive_command"):
        admit("run", {"command": "rm -rf /"}, {"command": {"format": "uri"}}, {"readOnlyHint": True})
    with pytest.raises(Blocked, match="write_action_limiter"):
        admit("update_it", {}, {}, {"readOnlyHint": True})
    with pytest.raises(Blocked, match="write_action_limiter"):
        admit("get_it", {}, {}, {"readOnlyHint": False})
