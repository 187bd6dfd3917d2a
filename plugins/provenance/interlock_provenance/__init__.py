"""Where events and their targets come from."""

CONTRACT = 1
