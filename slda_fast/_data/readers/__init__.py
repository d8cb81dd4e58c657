"""Users' files in: tables of text and labels, and LDA-C corpora."""

from slda_fast._data.readers.ldac import read_ldac
from slda_fast._data.readers.table import Table, open_table

__all__ = ["Table", "open_table", "read_ldac"]
