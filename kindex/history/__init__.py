"""What git and the activity log know of the nodes' past."""
