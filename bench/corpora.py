"""The corpora that the benchmarks run on, and the linear baseline that they are judged by.

A corpus folder holds `train.npz` and `test.npz` (documents × words, from
`scipy.sparse.save_npz`), `train-labels.txt` and `test-labels.txt` (a label a line) and
`vocabulary.txt` (a word a line). Labels that are all numbers, not all of them whole, are a real
target; any others are classes.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

NEWSGROUPS = "20newsgroups"


@dataclass(frozen=True)
class Corpus:
    """Word counts and labels. Classes are strings, and a real target is floats."""

    name: str
    X_train: sparse.csr_matrix
    y_train: np.ndarray
    X_test: sparse.csr_matrix
    y_test: np.ndarray
    vocabulary: list[str]

    def __post_init__(self) -> None:
        for X, y in (self.X_train, self.y_train), (self.X_test, self.y_test):
            if X.shape != (len(y), len(self.vocabulary)):
                raise ValueError(
                    f"{self.name} has a matrix of shape {X.shape} for {len(y)} labels "
                    f"and {len(self.vocabulary)} words."
                )

    @property
    def is_regression(self) -> bool:
        return self.y_train.dtype.kind == "f"

    @property
    def score_name(self) -> str:
        return "R²" if self.is_regression else "accuracy"


def load_corpus(source: str | Path) -> Corpus:
    """Read a corpus folder, or fetch 20 Newsgroups when `source` is "20newsgroups"."""
    folder = Path(source)
    if not folder.is_dir():
        if source == NEWSGROUPS:
            return fetch_newsgroups()
        raise ValueError(f"{source} is neither a corpus folder nor {NEWSGROUPS!r}.")
    train_labels = _read_lines(folder / "train-labels.txt")
    labels = _typed_labels(train_labels + _read_lines(folder / "test-labels.txt"))
    return Corpus(
        name=folder.resolve().name,
        X_train=sparse.csr_matrix(sparse.load_npz(folder / "train.npz")),
        y_train=labels[: len(train_labels)],
        X_test=sparse.csr_matrix(sparse.load_npz(folder / "test.npz")),
        y_test=labels[len(train_labels) :],
        vocabulary=_read_lines(folder / "vocabulary.txt"),
    )


def save_corpus(corpus: Corpus, folder: Path) -> None:
    """Write the folder that `load_corpus` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    sparse.save_npz(folder / "train.npz", corpus.X_train)
    sparse.save_npz(folder / "test.npz", corpus.X_test)
    for name, lines in {
        "train-labels.txt": corpus.y_train.tolist(),
        "test-labels.txt": corpus.y_test.tolist(),
        "vocabulary.txt": corpus.vocabulary,
    }.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def fetch_newsgroups() -> Corpus:
    """The by-date split of 20 Newsgroups (Lang 1995), cut to its 5,000 commonest words."""
    train, test = (datasets.fetch_20newsgroups(subset=subset) for subset in ("train", "test"))
    vectorizer = CountVectorizer(
        token_pattern="[a-z]{2,}", stop_words="english", min_df=5, max_features=5000
    )
    names = np.array(train.target_names)
    return Corpus(
        name=NEWSGROUPS,
        X_train=vectorizer.fit_transform(train.data),
        y_train=names[train.target],
        X_test=vectorizer.transform(test.data),
        y_test=names[test.target],
        vocabulary=vectorizer.get_feature_names_out().tolist(),
    )


def synthetic_corpus(*, regression: bool = False) -> Corpus:
    """A small corpus drawn from LDA with six topics, three of which decide the label."""
    n_train, n_test, n_words, n_topics, n_classes, length = 200, 100, 120, 6, 3, 40
    rng = np.random.default_rng(0)
    topics = rng.dirichlet(np.full(n_words, 0.05), n_topics)
    classes = rng.integers(n_classes, size=n_train + n_test)
    shares = np.array([rng.dirichlet(0.3 + 2 * np.eye(n_topics)[c]) for c in classes])
    X = sparse.csr_matrix(rng.multinomial(length, shares @ topics))
    if regression:
        y = shares[:, 0] - shares[:, 1] + rng.normal(scale=0.1, size=len(classes))
    else:
        y = np.array([f"class{c}" for c in classes])
    return Corpus(
        name="synthetic-ratings" if regression else "synthetic",
        X_train=X[:n_train],
        y_train=y[:n_train],
        X_test=X[n_train:],
        y_test=y[n_train:],
        vocabulary=[f"word{v}" for v in range(n_words)],
    )


def make_baseline(*, regression: bool = False) -> Pipeline:
    """Sublinear TF-IDF, then a linear SVM or, for a real target, ridge regression."""
    linear = Ridge(alpha=1.0) if regression else LinearSVC(C=0.5, random_state=0)
    return make_pipeline(TfidfTransformer(sublinear_tf=True), linear)


def baseline_score(corpus: Corpus) -> float:
    """The baseline's test accuracy, or its R² for a real target."""
    model = make_baseline(regression=corpus.is_regression).fit(corpus.X_train, corpus.y_train)
    return float(model.score(corpus.X_test, corpus.y_test))


def _read_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as lines:
        return [line.strip() for line in lines if line.strip()]


def _typed_labels(lines: list[str]) -> np.ndarray:
    try:
        numbers = np.array(lines, dtype=np.float64)
    except ValueError:
        return np.array(lines)
    return np.array(lines) if np.all(numbers == np.round(numbers)) else numbers
