"""A reader for each format of file. `table.open_table` chooses among those of tables."""
