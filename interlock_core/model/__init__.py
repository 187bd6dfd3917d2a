"""Layer 1: the vocabulary that everything shares. Roles, verdicts, errors, and how names, paths and hosts are read."""
