"""From a table of texts to drivers, groups and trends."""
