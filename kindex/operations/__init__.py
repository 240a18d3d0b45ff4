"""Everything that a user can ask for, each declared once for all front ends."""
