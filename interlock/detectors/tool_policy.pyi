from . import tool_allowlist as tool_allowlist
from . import tool_denylist as tool_denylist
