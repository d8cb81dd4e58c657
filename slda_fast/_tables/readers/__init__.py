"""Users' files in: tables of text and labels, and LDA-C corpora."""

from slda_fast._tables.readers.ldac import read_ldac
from slda_fast._tables.readers.table import Table, open_table

__all__ = ["Table", "open_table", "read_ldac"]
