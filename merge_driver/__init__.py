"""Three-way merging of node files."""
