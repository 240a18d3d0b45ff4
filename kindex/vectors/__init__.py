"""Search by meaning: models, the vectors that they make, and what those say of a question."""
