"""The progress bar that `verbose` shows."""

from tqdm.auto import tqdm


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's monitor thread would outlive the fit


def progress_bar(description: str, total: int, verbose: int) -> tqdm:
    return _Bar(desc=description, total=total, disable=not verbose, leave=False)
