"""Settings, and the files that they are layered from."""
