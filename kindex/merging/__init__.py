"""Finishing a merge that git could not."""
