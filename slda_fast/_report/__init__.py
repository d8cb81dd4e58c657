"""The two pages and the workbook, written from plain results, and how their numbers read."""
