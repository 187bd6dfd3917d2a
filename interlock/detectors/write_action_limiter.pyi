from . import write_action_limiter as write_action_limiter
