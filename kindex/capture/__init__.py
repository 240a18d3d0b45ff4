"""Capture: what may become knowledge, and its review."""
