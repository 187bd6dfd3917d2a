"""Layer 4: what outlives an event. Stores, spans, and what each span has read."""
