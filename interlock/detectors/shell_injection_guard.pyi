from . import shell_injection_guard as shell_injection_guard
