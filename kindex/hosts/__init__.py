"""Connecting agent hosts to Kindex: the server, hooks, instructions and skills in each one's files."""
