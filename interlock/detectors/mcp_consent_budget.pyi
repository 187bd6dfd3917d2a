from . import mcp_consent_budget as mcp_consent_budget
