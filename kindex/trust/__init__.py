"""What a node can be trusted for: its verification, its referent and, of a fact, its time."""
