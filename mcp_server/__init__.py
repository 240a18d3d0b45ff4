"""kin-mcp: the operations as tools for agents."""
