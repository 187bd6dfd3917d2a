from . import sensitive_path_guard as sensitive_path_guard
