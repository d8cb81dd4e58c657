"""The report of an analysis: one HTML file that works offline."""
