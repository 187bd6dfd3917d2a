"""Data leaving the system."""

CONTRACT = 1
