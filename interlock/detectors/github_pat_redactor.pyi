from . import github_pat_redactor as github_pat_redactor
