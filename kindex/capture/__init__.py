"""Capture is an input, never an authority: what is found in a text waits for a review."""
