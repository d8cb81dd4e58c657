"""The results as Markdown, with speeds compared only within one run."""

from typing import Any

from bench.corpora import Corpus
from bench.peers.measure import Result

YARDSTICK = "sklearn-lda"

# Each is the first system's time over the second's.
COMPARISONS = [
    ("fit", YARDSTICK, "slda"),
    ("fit", YARDSTICK, "slda-random"),
    ("fit", "tomotopy-slda", "slda"),
    ("fit", "ncf", "slda"),
    ("fit", YARDSTICK, "unfolded"),
    ("fit", "tfidf-svm", "unfolded"),
    ("fit", "tfidf-ridge", "unfolded"),
    ("transform", YARDSTICK, "slda"),
    ("transform", YARDSTICK, "unfolded"),
]


def environment_line(environment: dict[str, Any]) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in environment["versions"].items())
    return f"One thread of {environment['processor']}, {environment['system']}. {versions}."


def header(corpus: Corpus, n_topics: int) -> str:
    columns = [
        "Fit (s)",
        "Fit speed",
        "Transform (s)",
        "Transform speed",
        "Predictions/s",
        "Peak MB",
        f"Test {corpus.score_name}",
        "NPMI",
        "Iterations",
        "An iteration (s)",
    ]
    return (
        f"`{corpus.name}`: {len(corpus.y_train):,} training and {len(corpus.y_test):,} test "
        f"documents, {len(corpus.vocabulary):,} words, K = {n_topics}. Speeds are relative to "
        "scikit-learn's LDA. A plain LDA's fit time leaves out the linear model that follows it."
        f"\n\n{_cells(['System', *columns, 'Note'])}\n|---|{'--:|' * len(columns)}---|"
    )


def row(result: Result, results: dict[str, Result], n_topics: int) -> str:
    def figure(key: str, style: str) -> str:
        return format(result[key], style) if key in result else ""

    yardstick = results.get(YARDSTICK, {})
    notes = [f"K = {result['n_topics']}"] if result.get("n_topics", n_topics) != n_topics else []
    if result["status"] != "ok":
        notes.append(f"{result['status']}: {result['reason']}")
    return _cells(
        [
            f"**{result['label']}**" if result["ours"] else result["label"],
            _seconds("fit", result),
            time_ratio("fit", yardstick, result),
            _seconds("transform", result),
            time_ratio("transform", yardstick, result),
            figure("documents_per_second", ",.0f"),
            figure("peak_megabytes", ",.0f"),
            figure("score", ".3f"),
            figure("npmi", ".3f"),
            figure("n_iter", "d"),
            _iteration_seconds(result),
            "; ".join(notes),
        ]
    )


def comparisons(results: dict[str, Result]) -> dict[str, str]:
    """The headline ratios whose two systems both ran."""
    found = {}
    for stage, first, second in COMPARISONS:
        if ratio := time_ratio(stage, results.get(first, {}), results.get(second, {})):
            found[f"{results[first]['label']} over {results[second]['label']}, {stage}"] = ratio
    return found


def comparison_table(ratios: dict[str, str]) -> str:
    return "\n".join(["| Times compared | Ratio |", "|---|--:|", *map(_cells, ratios.items())])


def time_ratio(stage: str, first: Result, second: Result) -> str:
    """The first time over the second: a bound if one of them timed out, and "" if unknown."""
    exact, exceeded = f"{stage}_seconds", f"{stage}_exceeds_seconds"
    for sign, above, below in ("", exact, exact), ("> ", exceeded, exact), ("< ", exact, exceeded):
        if above in first and below in second:
            return f"{sign}{_three_digits(first[above] / second[below])}×"
    return ""


def _seconds(stage: str, result: Result) -> str:
    for sign, key in ("", f"{stage}_seconds"), ("> ", f"{stage}_exceeds_seconds"):
        if key in result:
            return sign + _three_digits(result[key])
    return ""


def _iteration_seconds(result: Result) -> str:
    if not result.get("n_iter"):
        return ""
    iterating = result["fit_seconds"] - result.get("start_seconds", 0)
    return _three_digits(max(iterating, 0) / result["n_iter"])


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _cells(cells: Any) -> str:
    escaped = (" ".join(cell.split()).replace("|", r"\|") for cell in cells)
    return f"| {' | '.join(escaped)} |"
