from . import git_history_guard as git_history_guard
