"""Layer 7: from an event to the rules that it triggers, and from their findings to one decision."""
