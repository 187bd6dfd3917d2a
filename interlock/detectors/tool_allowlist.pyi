from . import tool_allowlist as tool_allowlist
