"""The page and the workbook, written from one plain result, and how their numbers read."""
