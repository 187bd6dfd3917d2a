"""Steps that need a process of their own. Each is run as a file by `python -I -S`, and imports little to start fast."""
