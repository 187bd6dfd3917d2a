from . import mcp_prompt_arg_injection as mcp_prompt_arg_injection
