"""The public calls and commands, each beside a peer, with the worst first.

    python -m bench.interfaces FOLDER [--parts PART...] [--sizes small large] [--rounds N]

Times are the least CPU times on one thread, with those of child processes. The small table is
3,000 tweets. The large one has three sentences of clothing reviews in each row. Where nothing else
does the same job, the peer is the word SVM's fit or prediction on the same rows. FOLDER is as in
bench/texts.py. A part is a function that yields a `Race` for each of its rows.
"""

import compileall
import os
import pickle
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from sklearn.decomposition import LatentDirichletAllocation
from threadpoolctl import threadpool_limits

import slda_fast
from bench import commands
from bench.analysis import random_dates, read
from bench.measures import times_in_turn
from bench.raw_text import FastText
from bench.reading import FORMATS
from bench.tables import print_header, print_row
from bench.texts import PANEL, load_texts, word_svm
from slda_fast import TextModel, ThemeModel

Call = Callable[[], Any]

_SINGLE_TEXTS = 200
_SCRIPT_START = "import pickle, sys, pandas; rows = pandas.read_csv(sys.argv[1]); "
_PREDICTING_SCRIPT = _SCRIPT_START + (
    "svm = pickle.load(open('svm.pickle', 'rb')); "
    "rows.assign(prediction=svm.predict(rows.text)).to_csv('out.csv', index=False)"
)
_FITTING_SCRIPT = _SCRIPT_START + (
    "from bench.texts import word_svm; "
    "pickle.dump(word_svm().fit(rows.text, rows.label), open('new.pickle', 'wb'))"
)


class Race(NamedTuple):
    name: str
    ours: Call
    peer_name: str
    peer: Call
    n_calls: int = 1  # that each of the two makes


@dataclass
class Bench:
    """Some rows, with the columns text, label, group and date; and models of other rows."""

    folder: Path
    scratch: Path
    is_small: bool
    rows: pd.DataFrame
    training: pd.DataFrame

    @cached_property
    def model(self) -> ThemeModel:
        model = new_model().fit(self.training[["text"]], self.training["label"])
        model.save(self.scratch / "model.slda")
        return model

    @cached_property
    def svm(self) -> Any:
        svm = word_svm().fit(self.training["text"], self.training["label"])
        (self.scratch / "svm.pickle").write_bytes(pickle.dumps(svm))
        return svm

    @property
    def labelled(self) -> tuple[list[str], np.ndarray]:
        return self.rows["text"].tolist(), self.rows["label"].to_numpy()

    def python(self, *arguments: str) -> Call:
        """A process of its own, in the scratch folder."""
        root = str(Path(__file__).parents[1])
        settings = {"PYTHONPATH": root, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        options = {"cwd": self.scratch, "env": os.environ | settings, "capture_output": True}
        return partial(subprocess.run, [sys.executable, *arguments], check=True, **options)


def new_model() -> ThemeModel:
    return ThemeModel(n_jobs=1, random_state=0)


def tweets(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = {"sentiment": "label", "airline": "group", "created": "date"}
    rows = read(folder, "airline-tweets").rename(columns=names)[["text", *names.values()]]
    rows = rows.sample(frac=1, random_state=0).reset_index(drop=True)
    return rows[:3000], rows[3000:]


def reviews(folder: Path, n_rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row's sentences come from reviews with its label."""
    real = read(folder, "clothing-reviews").dropna(subset="text")
    real, rng = real.rename(columns={"recommended": "label"}), np.random.default_rng(0)
    labels, texts = rng.choice(real["label"], n_rows), np.empty(n_rows, object)
    for label, own in real.groupby("label")["text"]:
        sentences = own.str.split(r"(?<=\.) ").explode().to_numpy()
        texts[labels == label] = [*map(" ".join, rng.choice(sentences, (sum(labels == label), 3)))]
    groups, dates = (
        rng.choice(["North", "South", "East", "West"], n_rows),
        random_dates(rng, n_rows),
    )
    return pd.DataFrame({"text": texts, "label": labels, "group": groups, "date": dates}), real


def one_text(bench: Bench) -> Iterator[Race]:
    """The small size is tweets and Chinese reviews; the large one, reviews and 77 classes."""
    corpora = ("airline-tweets", "chinese-deliveries"), ("clothing-reviews", "banking-intents")
    for name in corpora[not bench.is_small]:
        train, test = load_texts(bench.folder, name, PANEL[name])
        labelled = train["text"].tolist(), train[PANEL[name]].astype(str).tolist()
        texts = test["text"].tolist()[:_SINGLE_TEXTS]
        model, svm = new_model().fit(*labelled), word_svm().fit(*labelled)
        rival = FastText(*labelled, texts, str(bench.scratch))
        rival.fit()

        def each(call: Callable[[list[str]], Any], texts: list[str] = texts) -> Call:
            return lambda: [call([text]) for text in texts]

        for method in ("predict", "predict_proba", "mentions", "explain", "code"):
            ours, title = each(getattr(model, method)), f"`{method}`, one of `{name}`"
            yield Race(title, ours, "SVM `predict`", each(svm.predict), len(texts))
        title = f"`predict`, one of `{name}`"
        yield Race(title, each(model.predict), "fastText", rival.predict_singly, len(texts))


def applying(bench: Bench) -> Iterator[Race]:
    model, (texts, labels) = bench.model, bench.labelled
    peer = "SVM `predict`", partial(bench.svm.predict, texts)
    for method in ("predict", "predict_proba", "transform", "mentions", "code", "explain"):
        yield Race(f"`{method}`", partial(getattr(model, method), texts), *peer)
    yield Race("`summary`", partial(model.summary, texts, labels), *peer)
    yield Race("`evaluate`", partial(slda_fast.evaluate, model, texts, labels), *peer)
    yield Race("`compare_topics`", partial(model.compare_topics, texts, bench.rows["group"]), *peer)
    page = bench.scratch / "page.html"
    yield Race("`save_report`", partial(model.save_report, page, texts, labels), *peer)
    path, pickled = bench.scratch / "model.slda", bench.scratch / "svm.pickle"
    yield Race("`save`", partial(model.save, path), "SVM pickled", partial(pickle.dumps, bench.svm))
    for load in (slda_fast.load, slda_fast.load_predictor):
        peer = "SVM unpickled", lambda: pickle.loads(pickled.read_bytes())
        yield Race(f"`{load.__name__}`", partial(load, path), *peer)


def fitting(bench: Bench) -> Iterator[Race]:
    data, model = bench.labelled, bench.model
    peer = "SVM `fit`", partial(word_svm().fit, *data)
    yield Race("`ThemeModel.fit`", partial(new_model().fit, *data), *peer)
    of_text = TextModel(slda_fast.UnfoldedSLDAClassifier(n_jobs=1), random_state=0)
    yield Race("`TextModel.fit`", partial(of_text.fit, *data), *peer)
    for method in ("update", "partial_fit"):
        yield Race(f"`{method}`", lambda m=method: getattr(deepcopy(model), m)(*data), *peer)
    choose = partial(slda_fast.choose_n_components, new_model(), *data)
    yield Race("`choose_n_components`", choose, *peer)


def estimators(bench: Bench) -> Iterator[Race]:
    """On at most 10,000 rows, with 20 topics."""
    texts, labels = (values[:10_000] for values in bench.labelled)
    counts = TextModel().fit(texts, labels).vectorizer_.transform(texts)
    numbers = np.unique(labels, return_inverse=True)[1]
    peer = partial(LatentDirichletAllocation(20, random_state=0).fit, counts)
    for name in (name for name in slda_fast.__all__ if "SLDA" in name):
        fit = getattr(slda_fast, name)(20, n_jobs=1, random_state=0).fit
        yield Race(f"`{name}.fit`", partial(fit, counts, numbers), "scikit-learn's LDA", peer)


def analysis(bench: Bench) -> Iterator[Race]:
    options = {"by": "group", "time": "date", "controls": ["group"], "model": new_model()}
    analyze = partial(slda_fast.analyze, bench.rows, "text", "label", **options)
    peer, found = ("SVM `fit`", partial(word_svm().fit, *bench.labelled)), analyze()
    yield Race("`analyze`", analyze, *peer)
    for method, name in (("save_report", "page.html"), ("save_tables", "tables.xlsx")):
        save = partial(getattr(found, method), bench.scratch / name)
        yield Race(f"`Analysis.{method}`", save, *peer)


def tables(bench: Bench) -> Iterator[Race]:
    for ending, (write, peer) in FORMATS.items():
        write(bench.rows, path := bench.scratch / f"table.{ending}")
        ours = partial(slda_fast.read_table, path)
        yield Race(f"`read_table`, `.{ending}`", ours, "pandas", partial(peer, path))


def predicting_commands(bench: Bench) -> Iterator[Race]:
    """The small size is 200 rows."""
    assert bench.model and bench.svm  # which writes their files
    bench.rows[: 200 if bench.is_small else None].to_csv(bench.scratch / "new.csv", index=False)
    peer = "SVM script, predicting", bench.python("-c", _PREDICTING_SCRIPT, "new.csv")
    for name in ("predict", "code"):
        ours = bench.python("-m", "slda_fast", name, "model.slda", "new.csv", "-o", "out.csv")
        yield Race(f"`slda-fast {name}`", ours, *peer)
    start = "import slda_fast; slda_fast.load_predictor('model.slda').predict(['Late'])"
    theirs = "import pickle; pickle.load(open('svm.pickle', 'rb')).predict(['Late'])"
    peer = "SVM script, predicting", bench.python("-c", theirs)
    yield Race("Start, `load_predictor` and `predict`", bench.python("-c", start), *peer)


def other_commands(bench: Bench) -> Iterator[Race]:
    assert bench.model and bench.svm
    bench.rows.to_csv(bench.scratch / "rows.csv", index=False)
    predicting = "SVM script, predicting", bench.python("-c", _PREDICTING_SCRIPT, "rows.csv")
    fitting = "SVM script, fitting", bench.python("-c", _FITTING_SCRIPT, "rows.csv")
    columns = "rows.csv --text text --label label"
    for line, peer in (
        ("explain model.slda Late", predicting),
        ("evaluate model.slda rows.csv", predicting),
        ("topics model.slda rows.csv", predicting),
        ("report model.slda rows.csv -o page.html", predicting),
        ("update model.slda rows.csv -o later.slda", fitting),
        (f"fit {columns} -o new.slda", fitting),
        (f"analyze {columns} --by group --time date -o page.html", fitting),
        (f"choose {columns}", fitting),
    ):
        words = line.split()
        yield Race(f"`slda-fast {words[0]}`", bench.python("-m", "slda_fast", *words), *peer)


PARTS = {
    part.__name__: part
    for part in (
        *(one_text, applying, fitting, estimators, analysis, tables),
        *(predicting_commands, other_commands),
    )
}


def _cpu_seconds() -> float:
    return time.process_time() + sum(os.times()[2:4])


def _duration(seconds: float) -> str:
    unit, size = next(pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 0)) if seconds >= pair[1])
    return f"{seconds / (size or 1e-6):.3g} {unit}"


def _results(bench: Bench, part: str, rounds: int) -> Iterator[tuple[float, list[str]]]:
    for race in PARTS[part](bench):
        n_rounds = rounds if race.n_calls == 1 else 5 * rounds
        times = times_in_turn(race.ours, race.peer, rounds=n_rounds, clock=_cpu_seconds)
        ours, theirs = times.min(axis=0) / race.n_calls
        size = "small" if bench.is_small else "large"
        cells = [race.name, size, _duration(ours), race.peer_name, _duration(theirs)]
        print(*cells, file=sys.stderr)
        yield theirs / ours, cells


def main(
    folder: Path,
    *,
    parts: Sequence[Literal[tuple(PARTS)]] = tuple(PARTS),
    sizes: Sequence[Literal["small", "large"]] = ("small", "large"),
    rows: int = 100_000,
    rounds: int = 2,
) -> None:
    compileall.compile_dir(Path(slda_fast.__file__).parent, quiet=1)  # as an install does
    warnings.simplefilter("ignore")
    results = []
    for size in sizes:
        frames = tweets(folder) if size == "small" else reviews(folder, rows)
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            bench = Bench(folder, Path(scratch), size == "small", *frames)
            results += [result for part in parts for result in _results(bench, part, rounds)]
    print_header("Call", "Size", "Ours", "Beside", "Theirs", "Times as fast")
    for ratio, cells in sorted(results):
        print_row(*cells, f"{ratio:.2g}" if ratio < 10 else round(ratio))


if __name__ == "__main__":
    commands.run(__doc__, main)
