"""What kindex installs into git, and the checks on what may be shared through it."""
