"""Code and commits as nodes. They live only in the cache, in a graph of their own beside the knowledge."""
