"""Finding the transcripts that agents' hosts keep, and reading what was said in them."""
