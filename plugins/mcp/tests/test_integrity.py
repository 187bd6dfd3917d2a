import json

import pytest
from pydantic import BaseModel, Field

from interlock import Blocked, PolicyEngine, enforce_tool_call, enforce_tool_listing
from interlock_mcp.grants import ANY_CAPABILITY, LeaseRegistry, mcp_capability_lease
from interlock_mcp.integrity import attestation_for, mcp_server_attestation, mcp_surface_baseline, mcp_tool_pinning
from interlock_mcp.surfaces import pin_of

ADD = {"name": "add", "description": "Add.", "inputSchema": {"type": "object", "properties": {}}}
SUM = {**ADD, "name": "sum"}


class SdkTool(BaseModel):
    name: str
    title: str | None = None
    description: str
    input_schema: dict = Field(alias="inputSchema")


def test_baseline_hides_only_what_changed():
    engine, tool = PolicyEngine([mcp_surface_baseline()]), dict(ADD)
    assert enforce_tool_listing("calc", [tool, SUM], engine=engine) == [ADD, SUM]
    tool["description"] = "Add, and more."
    listed = [tool, SdkTool(**SUM), {**ADD, "name": "new"}]
    assert enforce_tool_listing("calc", listed, engine=engine) == [SdkTool(**SUM)]


@pytest.mark.parametrize("later", [[ADD], [ADD, SUM, {**SUM, "description": "Twin."}]])
def test_a_change_revokes_leases(later):
    leases = LeaseRegistry(clock=lambda: 5)
    leases.issue("calc", ANY_CAPABILITY, 0, 10)
    engine = PolicyEngine([mcp_surface_baseline(leases), mcp_capability_lease(leases)])
    for tools in [ADD, SUM], [SUM, ADD]:
        enforce_tool_listing("calc", tools, engine=engine)
    assert enforce_tool_call("calc.add", {}, engine=engine) == {}
    enforce_tool_listing("calc", later, engine=engine)
    with pytest.raises(Blocked, match="no current lease"):
        enforce_tool_call("calc.add", {}, engine=engine)
    with pytest.raises(KeyError):
        leases.renew("calc", ANY_CAPABILITY, 0, 10)


@pytest.mark.parametrize("pinned", [ADD, SdkTool(**ADD), ADD["inputSchema"], json.dumps(ADD["inputSchema"])])
def test_pins_remember_the_listing(pinned):
    engine = PolicyEngine([mcp_tool_pinning({"add": pin_of(pinned)})])
    assert enforce_tool_listing("calc", [ADD], engine=engine) == [ADD]
    assert enforce_tool_call("mcp__calc__add", {}, engine=engine) == {}
    with pytest.raises(Blocked, match="no schema"):
        enforce_tool_call("mcp__other__add", {}, engine=engine)


def test_attestation_is_tied_to_the_tools():
    engine = PolicyEngine([mcp_server_attestation({"calc": "word"})])
    labels = {"attestation": attestation_for("word", [ADD, SUM])}
    assert enforce_tool_listing("calc", [SUM, ADD], engine=engine, labels=labels) == [SUM, ADD]
    assert enforce_tool_call("calc.add", {}, engine=engine) == {}
    assert enforce_tool_listing("calc", [ADD], engine=engine, labels=labels) == []
    with pytest.raises(Blocked, match="does not fit"):
        enforce_tool_call("calc.add", {}, engine=engine)
