"""How the commands save a model, so that none loses the one that was there."""

from __future__ import annotations

from pathlib import Path

from slda_fast._cli.output import note
from slda_fast._files import backed_up
from slda_fast._model_file import SaveMixin


def save_model(model: SaveMixin, path: Path) -> Path | None:
    """Returns the backup of the file that it replaced, if there was one."""
    with backed_up(path) as backup:
        model.save(path)
    if backup:
        note(f"The earlier {path.name} is kept as {backup}.")
    return backup
