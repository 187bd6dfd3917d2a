from . import pinned_context_guard as pinned_context_guard
