from collections.abc import *
from typing import Any

from . import mcp_tool_pinning as mcp_tool_pinning
def pin_of(schema_text: str | object) -> str: ...
