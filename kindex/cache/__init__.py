"""The SQLite index of one store. It is derived from files, and can be thrown away."""
