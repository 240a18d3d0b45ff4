"""Answering a question from the nodes, with a model or without."""
