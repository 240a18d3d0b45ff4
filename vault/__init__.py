"""Node files: reading, patching, scanning and writing them, and the git facts around them."""
