from . import mcp_resource_uri_guard as mcp_resource_uri_guard
