"""What `interlock scan` does: sort files into events and runs, check them on every core, and keep their order."""
