from . import code_dunder_escape_guard as code_dunder_escape_guard
