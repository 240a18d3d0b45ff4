"""Calls to language models and embedding services, within the spending caps."""
