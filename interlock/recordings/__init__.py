"""Reading files of JSON and of recorded events."""
