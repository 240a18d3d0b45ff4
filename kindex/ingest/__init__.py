"""Bringing outside sources in, through adapters."""
