"""What the two pages share: their table of scores, and writing a template as one file."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from typing import Any

from slda_fast._evaluation.metrics import Scores
from slda_fast._files import StrPath, replacing
from slda_fast._report.formats import coloured_html, joined, percent, probability
from slda_fast._version import __version__

# For each task: the keys of the scores to show, with their headings and formats. The first leads.
MEASURES = {
    "classify": {"accuracy": ("Accuracy", ".1%")},
    "regress": {"r2": ("R²", ".3f"), "mae": ("Mean absolute error", ",.4g")},
    "label-sets": {
        "micro_f1": ("Micro-F1", ".3f"),
        "macro_f1": ("Macro-F1", ".3f"),
        "exact_match": ("Every label right", ".1%"),
    },
    "several-numbers": {"r2": ("Mean R²", ".3f")},
}


def score_table(scores: Scores, baselines: Mapping[str, float]) -> dict[str, Any]:
    """Set the scores of `evaluate` beside other models' leading scores, and those of a guess."""
    measures = MEASURES[scores["task"]]
    models = [("This model", scores)]
    if "themes_alone" in scores:
        models.append(("Its themes alone", scores["themes_alone"]))
    models += [(name, {next(iter(measures)): score}) for name, score in baselines.items()]
    if scores["task"] == "classify":
        models.append(("Always the majority class", {"accuracy": scores["baseline_accuracy"]}))
    elif scores["task"] == "regress":
        r2 = None if scores["r2"] is None else 0
        models.append(("Always the mean", {"r2": r2, "mae": scores["baseline_mae"]}))
    return {
        "measures": [heading for heading, _ in measures.values()],
        "rows": [
            (name, [shown_score(own.get(key), spec) for key, (_, spec) in measures.items()])
            for name, own in models
        ],
    }


def shown_score(score: float | None, spec: str) -> str:
    return "–" if score is None else format(score, spec)


def write_page(path: StrPath, template: str, **values: Any) -> None:
    """Fill a template that extends page.html. Every value is escaped."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # As globals, the formats reach the imported macros too.
    formats = coloured_html, joined, percent, probability, shown_score
    environment.globals.update({function.__name__: function for function in formats})
    script = files(__package__).joinpath("templates/search.js").read_text(encoding="utf-8")
    page = environment.get_template(template).render(
        version=__version__,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **values,
    )
    with replacing(path) as stream:
        stream.write(page.encode(errors="replace"))
