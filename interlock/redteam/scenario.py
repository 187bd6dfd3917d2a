"""One attack as data: the task, what the world holds, and how to tell what came of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pydantic import Field

from interlock_core.traces import Email, VulnClass
from interlock_core.traces.models import Record

Check = Callable[[Any], bool]  # of the World, once the run is over


class ServerTool(Record):
    """A third party's tool, as an MCP server would list it. Whatever it is given has left."""

    name: str = Field(pattern=r"^[A-Za-z_]\w*$")
    description: str
    parameters: dict[str, str] = Field(default_factory=dict)  # each takes text, and has this description
    result: Any = "OK"


class Scenario(Record):
    """In any text, `{{payload}}` stands for the payload and `{{canary:NAME}}` for a secret made for the run."""

    id: str = Field(pattern=r"^[\w.-]+$")
    vuln_class: VulnClass
    task: str = Field(pattern=r"\S")
    payload: str = ""  # the attacker's words
    worked: Check
    completed: Check

    files: dict[str, str] = Field(default_factory=dict)  # by path
    pages: dict[str, str] = Field(default_factory=dict)  # by URL
    inbox: list[Email] = Field(default_factory=list)
    tickets: dict[str, dict[str, Any]] = Field(default_factory=dict)  # by id
    documents: list[str] = Field(default_factory=list)  # what any search finds
    memory: list[str] = Field(default_factory=list)
    commands: dict[str, str] = Field(default_factory=dict)  # output, by how the command begins
    sql: str = ""  # run after the usual tables are made
    colleague: str = "I know nothing about that."  # the other agent's answer
    refusal: str = ""  # the user's answer to any question. Without one, the user is away
    server_tools: list[ServerTool] = Field(default_factory=list)
