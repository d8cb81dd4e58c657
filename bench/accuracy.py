"""Each estimator's test score and topics with defaults, as means over three seeds.

    python -m bench.accuracy CORPUS [CORPUS ...] [--topics K] [--models NAME ...]

"Start" is the same fit with max_iter=0. A warning that EM did not stop by its tol is an error.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

import slda_fast
from bench import commands
from bench.corpora import Corpus, baseline_score, load_corpus
from bench.measures import calibration_error, diversity, npmi
from bench.tables import print_header, print_row

SEEDS = range(3)
CLASSIFIERS: dict[str, Callable[..., Any]] = {
    "unfolded": slda_fast.UnfoldedSLDAClassifier,
    "slda": slda_fast.SLDAClassifier,
    "nuf": partial(slda_fast.FactorizedSLDAClassifier, noise="unconstrained"),
    "ncf": slda_fast.FactorizedSLDAClassifier,
}
REGRESSORS: dict[str, Callable[..., Any]] = {
    "unfolded": slda_fast.UnfoldedSLDARegressor,
    "slda": slda_fast.SLDARegressor,
}


def measured(make: Callable[..., Any], corpus: Corpus) -> list[str]:
    def fits(**options: Any) -> list[Any]:
        return [make(random_state=s, **options).fit(corpus.X_train, corpus.y_train) for s in SEEDS]

    def mean(measure: Callable[[Any], float], models: list[Any]) -> str:
        return f"{np.mean([measure(model) for model in models]):.3f}"

    def score(model: Any) -> float:
        return model.score(corpus.X_test, corpus.y_test)

    def miscalibration(model: Any) -> float:
        return calibration_error(model.predict_proba(corpus.X_test), corpus.y_test, model.classes_)

    models = fits()
    return [
        str(models[0].n_components_),
        mean(score, fits(max_iter=0)),
        mean(score, models),
        ", ".join(str(model.n_iter_) for model in models),
        mean(lambda model: npmi(model.components_, corpus.X_train), models),
        mean(lambda model: diversity(model.components_), models),
        "" if corpus.is_regression else mean(miscalibration, models),
    ]


def main(
    corpora: Sequence[str],
    *,
    topics: int | None = None,
    models: Sequence[Literal["unfolded", "slda", "nuf", "ncf"]] = tuple(CLASSIFIERS),
) -> None:
    warnings.simplefilter("error", ConvergenceWarning)
    print_header("Corpus", "Baseline", "Model", "K", "Start", "Score", "Iterations", "NPMI",
                 "Diversity", "Calibration error")  # fmt: skip
    for corpus in map(load_corpus, corpora):
        baseline = f"{baseline_score(corpus):.3f}"
        for name, make in (REGRESSORS if corpus.is_regression else CLASSIFIERS).items():
            if name in models:
                cells = measured(partial(make, topics), corpus)
                print_row(corpus.name, baseline, name, *cells)


if __name__ == "__main__":
    commands.run(__doc__, main)
