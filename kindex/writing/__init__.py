"""The one way by which operations change node files."""
