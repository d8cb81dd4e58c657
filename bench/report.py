"""The size and the speed of the page and the workbook. It needs Chromium.

    python -m bench.report page FOLDER       writing, opening and filtering, up to 200,000 rows
    python -m bench.report workbook FOLDER   writing it beside pandas, and LibreOffice's sums

FOLDER holds `airline-tweets.csv.gz` and `clothing-reviews.csv.gz`.
"""

import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from bench import commands
from bench.analysis import new_model, read
from bench.measures import timed
from slda_fast import Analysis, analyze
from slda_fast._report.workbook import sheets_of
from slda_fast._report.xlsx import Sheet
from tests.browser import Browser

SEARCHED = "the flight was late"
LAY_OUT = "document.getElementById('texts').offsetHeight"


def tweets(folder: Path, n_rows: int) -> Analysis:
    """Two tweets a row, so that no text is a copy."""
    given, rng = read(folder, "airline-tweets"), np.random.default_rng(0)
    frame, more = (given.sample(n_rows, replace=True, random_state=rng) for _ in range(2))
    frame = frame.assign(text=frame["text"] + " " + more["text"].to_numpy()).reset_index(drop=True)
    return analyze(frame, "text", "sentiment", by="airline", time="created", model=new_model())


def _milliseconds(
    browser: Browser, action: Callable[..., object], *arguments: object
) -> list[float]:
    """Return the time by the clock, and the CPU time of the page's thread, with the layout."""

    def cpu_seconds() -> float:
        metrics = browser.call("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    # Opening a page sets its count back to 0.
    used, start = 0 if action == browser.open else cpu_seconds(), time.perf_counter()
    action(*arguments)
    browser.evaluate(LAY_OUT)
    return [1000 * (time.perf_counter() - start), 1000 * (cpu_seconds() - used)]


def page(folder: Path) -> None:
    """To filter is to open a count of the first screen, or to type a letter of a search."""
    with TemporaryDirectory() as work, Browser(shutil.which("chromium"), work) as browser:
        browser.call("Performance.enable", timeDomain="threadTicks")
        for n_rows in 5000, 200_000:
            path, opening, filtering = Path(work, "report.html"), [], []
            seconds, _ = timed(tweets(folder, n_rows).save_report, path)
            for _ in range(5):
                opening.append(_milliseconds(browser, browser.open, path))
                for count in (
                    *(f".driver:nth-child({n}) .count" for n in (1, 2, 3)),
                    "header .count",
                ):
                    filtering.append(_milliseconds(browser, browser.click, count))
                for end in range(1, len(SEARCHED) + 1):
                    filtering.append(
                        _milliseconds(browser, browser.type, "#search", SEARCHED[:end])
                    )
            print(
                f"{n_rows:,} rows: {browser.evaluate('texts.length'):,} texts in "
                f"{path.stat().st_size / 1e6:.1f} MB, written in {seconds:.1f} s."
            )
            for name, times in ("open", opening), ("filter", filtering):
                medians, most = np.median(times, axis=0), np.max(times, axis=0)
                for kind, median, longest in zip(("clock", "CPU"), medians, most, strict=True):
                    print(
                        f"    To {name}, {kind} time: {median:.0f} ms, and at most {longest:.0f}."
                    )


def _write_by_pandas(sheets: list[Sheet], path: Path) -> None:
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        for sheet in sheets:
            sheet.table.to_excel(book, sheet_name=sheet.name, index=False)


def workbook(folder: Path) -> None:
    frame = read(folder, "clothing-reviews")
    for rows in frame[:3000], frame:
        found = analyze(rows, "text", "rating", by="department", model=new_model())
        assert found.stances is not None
        counts = {f"Theme: {row.name}": row.n_mentions for row in found.themes.itertuples()}
        for row in found.stances.itertuples():
            counts[f"{row.stance.capitalize()}: {row.name}"] = row.n_mentions
        with TemporaryDirectory() as work:
            seconds, _ = timed(found.save_tables, path := Path(work, "tables.xlsx"))
            sheets = list(sheets_of(found._report(), found._rows.frame, found._rows.used))
            peer, _ = timed(_write_by_pandas, sheets, Path(work, "pandas.xlsx"))
            # The last of the filter's options asks for the second sheet.
            to_csv = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,2"
            profile = f"-env:UserInstallation={Path(work).as_uri()}"
            command = ["soffice", profile, "--headless", "--convert-to", to_csv, path.name]
            subprocess.run(command, cwd=work, check=True, capture_output=True)
            sums = pd.read_csv(Path(work, "tables-Rows.csv"))[list(counts)].sum()
            print(
                f"{len(rows):,} rows: {path.stat().st_size / 1e6:.1f} MB, written in {seconds:.1f} "
                f"s, and by pandas in {peer:.1f}. In LibreOffice, "
                f"{(sums == pd.Series(counts)).sum()} of {len(counts)} columns add up to the "
                "report's counts.",
                flush=True,
            )


if __name__ == "__main__":
    commands.run(__doc__, page, workbook)
