"""Adapters. Each only translates between a framework and `interlock.runtime.guarded_call`."""
