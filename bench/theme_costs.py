"""What ThemeModel keeps and sends at scale, beside the formulas of docs/scale.md.

    python -m bench.theme_costs

The texts are bench.reviews. The cluster is on 127.0.0.1, and the system counts the bytes, so run it
on a machine whose network is idle.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil
import pyarrow as pa

from bench import reviews
from bench.cluster import local_client
from bench.tables import print_header, print_row
from bench.theme_scale import fit_on_dask, unseen_reviews
from slda_fast import ThemeModel
from slda_fast._execution.scratch import ScratchFile


def fit_and_count_bytes(path: Path) -> tuple[ThemeModel, int]:
    """A streamed fit, and the bytes that it wrote to its temporary files."""
    append, sizes = ScratchFile.append, []

    def counting(file: ScratchFile, arrays: dict[str, Any]) -> None:
        sizes.append(sum(values.nbytes for values in arrays.values()))
        append(file, arrays)

    with patch.object(ScratchFile, "append", counting):
        return fit_on_dask(path)[0], sum(sizes)


def sizes_of_a_text(model: ThemeModel) -> tuple[float, float]:
    """The mean numbers of tokens, and of entries in the two matrices together."""
    tokens, vocabulary = model._tokens(unseen_reviews(2).text), model._decision.wording.vocabulary
    of_wording = vocabulary.count(tokens, vocabulary.features(tokens.words))
    n_entries = model.vectorizer_.count_tokens(tokens).nnz + of_wording.nnz
    return len(tokens.numbers) / len(tokens), n_entries / len(tokens)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.theme_costs", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 400_000])
    parser.add_argument("--workers", type=int, default=2, help="0 leaves out the traffic")
    args = parser.parse_args(argv)

    print_header("texts", "N / D", "E / D", "F", "written, MB", "by the formula", "sent, MB")
    for n_rows in args.rows:
        with TemporaryDirectory() as name:
            path, sent = Path(name, "reviews"), ""
            reviews.write_folder(path, pa.concat_tables(reviews.draw_blocks(n_rows)), 8)
            model, written = fit_and_count_bytes(path)
            if args.workers:
                with local_client(args.workers):
                    before = psutil.net_io_counters().bytes_sent
                    fit_on_dask(path)
                    sent = f"{(psutil.net_io_counters().bytes_sent - before) / 1e6:,.0f}"
        n_tokens, n_entries = sizes_of_a_text(model)
        formula = n_rows * (5 * n_tokens + 2 * (8 * n_entries + 80))
        n_features = len(model._decision.wording.vocabulary)
        figures = n_rows, n_tokens, n_entries, n_features, written / 1e6, formula / 1e6
        print_row(*(f"{figure:,.0f}" for figure in figures), sent)


if __name__ == "__main__":
    main()
