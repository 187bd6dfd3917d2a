from . import reverse_shell_guard as reverse_shell_guard
