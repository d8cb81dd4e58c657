"""Users' files in: the readers, and the labelled table."""
