"""Secrets and personal data."""

CONTRACT = 1
