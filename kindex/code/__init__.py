"""Reading source code with real parsers."""
