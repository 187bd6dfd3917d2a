"""Layer 2: finding keywords and patterns in a text."""
