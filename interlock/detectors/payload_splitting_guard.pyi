from . import payload_splitting_guard as payload_splitting_guard
