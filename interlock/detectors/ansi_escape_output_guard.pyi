from . import ansi_escape_output_guard as ansi_escape_output_guard
