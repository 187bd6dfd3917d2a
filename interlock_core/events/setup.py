"""The settings of a policy that travel with each event, so that every rule reads it in the same way."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..arguments.inference import ToolProfile
from ..model.roles import Tool
from ..model.tool_names import ToolNames
from ..state.store import Store

_CACHED_TOOLS = 4096


@dataclass(eq=False)
class Setup:
    tools: Mapping[str, Tool] = field(default_factory=dict)  # declarations, by name or glob
    max_bytes: int = 32 * 1024 * 1024
    max_depth: int = 200
    registry: Any = None  # the policy's packs: a Registry, which is defined in the top layer
    store: Store | None = None  # where state outlives the process. Without one, each rule keeps its own in memory
    known_tools: Mapping[str, Tool] = field(default_factory=dict)  # an agent's own, by their very names
    _profiles: dict[object, ToolProfile] = field(default_factory=dict, init=False, repr=False)

    def profile(self, action: str, declared: Tool | None) -> ToolProfile:
        """What is known of a tool, from its name, from the policy, and from what its caller `declared`."""
        key = action if declared is None else (action, declared)
        if (profile := self._profiles.get(key)) is None:
            if len(self._profiles) >= _CACHED_TOOLS:
                self._profiles.clear()
            profile = self._profiles[key] = ToolProfile(action, _merged(declared, self.declaration(action)))
        return profile

    def declaration(self, action: str) -> Tool | None:
        """The one under the tool's very name, or else the last whose name or glob matches."""
        matching = (tool for name, tool in reversed(list(self.tools.items())) if action in ToolNames([name]))
        return self.tools.get(action) or next(matching, None) or self.known_tools.get(action)

    def mask(self, data: Any) -> Any:
        """The data without its secrets, as it may be stored."""
        return self.registry.without_secrets(data)


def _merged(own: Tool | None, by_policy: Tool | None) -> Tool | None:
    if own is None or by_policy is None:
        return own or by_policy
    roles = dict(by_policy.roles + own.roles)
    return Tool(own.effects or by_policy.effects, roles, own.hinted_effects, dict(own.hinted_roles))
