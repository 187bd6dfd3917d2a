"""Hooks for coding agents: `launcher` starts one, `dialects` and `checking` answer it, and `settings` installs it."""
