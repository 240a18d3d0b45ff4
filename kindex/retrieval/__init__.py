"""From a question to its results, with every signal that the workspace has."""
