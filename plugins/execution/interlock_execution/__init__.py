"""Code execution and host access."""

CONTRACT = 1
