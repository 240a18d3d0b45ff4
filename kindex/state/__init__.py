"""What only this machine knows. It is never in git and never in the cache."""
