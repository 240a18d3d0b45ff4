"""Holding commits, pushes and events to a project's work policy and constraints."""
