"""Prompt injection and jailbreaks."""

CONTRACT = 1
