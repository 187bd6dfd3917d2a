from . import mcp_trust_registry as mcp_trust_registry
