"""Trace a call's targets to where they came from."""

from .judgement import trace

__all__ = ["trace"]
