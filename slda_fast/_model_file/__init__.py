"""The model file: a ZIP archive of one JSON header and NumPy arrays, with no pickle in it."""

from slda_fast._model_file.archive import (
    ForeignFileError,
    ModelFileError,
    blaming_damage,
    read_archive,
    read_with_format,
    write_archive,
)
from slda_fast._model_file.mixin import SaveMixin, describe, restore_model, saved_model
from slda_fast._model_file.upgrades import upgraded
