"""Layer 3: walking any data to its texts, giving each a role, and putting changes back."""
