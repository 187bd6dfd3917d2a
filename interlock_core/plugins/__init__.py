"""Layer 8: packs. Finding and loading them, and the engine and helpers that draw on them."""
