"""Measures, groups, suggestions and drawings of the graph as a whole."""
