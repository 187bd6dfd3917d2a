"""Layer 5: what a detector is given and what it answers. Events, values, findings and decisions."""
