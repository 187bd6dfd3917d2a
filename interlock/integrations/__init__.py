"""Adapters. Each only translates between a framework and `interlock.guarded_call`."""
