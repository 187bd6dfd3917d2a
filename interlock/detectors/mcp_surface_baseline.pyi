from . import mcp_surface_baseline as mcp_surface_baseline
