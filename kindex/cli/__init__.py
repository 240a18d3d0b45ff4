"""The kin command."""
