"""Tables of Delta Lake, Iceberg and Hudi, whose folders keep the files of every past version."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from slda_fast._files import StrPath
from slda_fast._tables.readers.compression import content_suffix

# What marks each format's top folder, and a call that reads its current rows.
_FORMATS = {
    "Delta Lake": ("_delta_log", "deltalake.DeltaTable(folder).to_pandas()"),
    "Iceberg": ("metadata/*.metadata.json*", "PyIceberg's table.scan().to_pandas()"),
    "Hudi": (".hoodie", 'spark.read.format("hudi").load(folder)'),
}


def refuse_lake_files(path: StrPath, files: Sequence[Path]) -> None:
    """Only such a table's log says which rows are current, so its files cannot be joined."""
    own = (file for file in files if content_suffix(file) in (".parquet", ".json"))
    holders = {file.parent for file in own}
    folders = {folder for holder in holders for folder in (holder.resolve() / "_").parents}
    for folder in sorted(folders):
        for name, (marker, call) in _FORMATS.items():
            if any(folder.glob(marker)):
                raise ValueError(
                    f"{path} has files of the {name} table {folder}, which may hold rows that "
                    f"were deleted or replaced. Read the table with its own library, as in {call}, "
                    "and pass that frame, or save it as Parquet in another folder."
                )
