"""Layer 6: rules as data, the declarations that make them, and their counters and exceptions."""
