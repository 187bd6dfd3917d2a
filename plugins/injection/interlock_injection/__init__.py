"""Classic injection in arguments."""

CONTRACT = 1
