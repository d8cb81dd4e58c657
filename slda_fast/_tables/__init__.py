"""Users' tables: the readers, the types of columns, and the labelled table."""
