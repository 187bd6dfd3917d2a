"""One event's way through an installed policy, and the functions and decorators that send it."""
