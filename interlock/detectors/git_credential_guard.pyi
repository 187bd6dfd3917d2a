from . import git_credential_guard as git_credential_guard
