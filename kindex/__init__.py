"""Kindex: a knowledge graph for teams and coding agents, kept as Markdown files in git."""

__version__ = "1.3.0"
