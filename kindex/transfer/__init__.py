"""Moving nodes in from kindex 0.49 or another kin, and out again."""
