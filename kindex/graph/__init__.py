"""All stores seen as one graph."""
