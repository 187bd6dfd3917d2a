from . import mcp_sampling_model_guard as mcp_sampling_model_guard
