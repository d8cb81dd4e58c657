"""Figure 3 of Lee and Chien: test accuracy against depth and epochs, beside variational sLDA.

python -m bench.figure3 CORPUS [--topics K] [--plot FILE]
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bench import commands
from bench.corpora import Corpus, load_corpus
from bench.tables import print_header, print_row
from slda_fast import SLDAClassifier, UnfoldedSLDAClassifier

PAPERS_RECIPE = {
    "init": "random",
    "solver": "eg",
    "batch_size": 1500,
    "doc_topic_prior": 0.1,
    "learn_doc_topic_prior": True,
    "count_scaling": None,
    "word_dropout": 0,
    "generative_weight": 0,
    "calibrate": False,
    "fit_intercept": False,
    "n_layers": 5,
    "max_iter": 30,
}
UNFOLDED = {
    "Unfolded, the paper's recipe": partial(UnfoldedSLDAClassifier, **PAPERS_RECIPE),
    "Unfolded, defaults": UnfoldedSLDAClassifier,
}
VARIATIONAL = {
    "Variational, random start": partial(SLDAClassifier, init="random", tol=0),
    "Variational, block start": partial(SLDAClassifier, init="blocks", tol=0),
}
LAYERS, EPOCHS = (1, 2, 3, 4, 5, 6, 8), (1, 2, 5, 10, 20, 30)

Curves = dict[str, list[float]]


def curves(
    corpus: Corpus,
    n_topics: int,
    models: dict[str, Callable[..., Any]],
    parameter: str,
    values: tuple[int, ...],
) -> Curves:
    """Each point is a fit of its own."""
    scores: Curves = {name: [] for name in models}
    print_header(parameter, *map(str, values))
    for name, make in models.items():
        for value in values:
            model = make(n_topics, random_state=0, **{parameter: value})
            model.fit(corpus.X_train, corpus.y_train)
            scores[name].append(model.score(corpus.X_test, corpus.y_test))
        print_row(name, *(f"{score:.3f}" for score in scores[name]))
    return scores


def draw(by_depth: Curves, by_epochs: Curves, path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for name, scores in by_epochs.items():
        (line,) = right.plot(EPOCHS, scores, "o-", label=name)
        if name in by_depth:
            left.plot(LAYERS, by_depth[name], "o-", color=line.get_color())
        else:
            left.axhline(scores[-1], linestyle="--", color=line.get_color())
    left.set(xlabel="n_layers (the paper's depth, less 1)", ylabel="Test accuracy")
    right.set(xlabel="Epochs, or iterations of EM")
    right.legend(loc="lower right")
    figure.savefig(path, dpi=100)


def main(corpus: str, *, topics: int = 60, plot: Path = Path("figure3.png")) -> None:
    data = load_corpus(corpus)
    by_depth = curves(data, topics, UNFOLDED, "n_layers", LAYERS)
    by_epochs = curves(data, topics, UNFOLDED | VARIATIONAL, "max_iter", EPOCHS)
    draw(by_depth, by_epochs, plot)


if __name__ == "__main__":
    commands.run(__doc__, main)
