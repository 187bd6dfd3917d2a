from . import mcp_server_allowlist as mcp_server_allowlist
