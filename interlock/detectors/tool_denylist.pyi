from . import tool_denylist as tool_denylist
