"""Stores that share state between processes and between hosts."""
