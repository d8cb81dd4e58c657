"""Real labelled text that every install has: SciPy's docstrings, for the demo."""

import importlib
import re

SUBPACKAGES = (
    "fft", "integrate", "interpolate", "linalg", "ndimage", "optimize", "signal", "special", "stats"
)  # fmt: skip
# These sections name the subpackage, which would give the label away.
_GIVEAWAYS = re.compile(r"^\s*(See Also|References|Examples)\n\s*-{3,}", re.MULTILINE)


def scipy_docstrings() -> list[list[str]]:
    """The distinct docstrings of SciPy's public names, labelled by subpackage.

    Returns the training texts, the test texts, the training labels and the test labels.
    """
    found = {}
    for name in SUBPACKAGES:
        subpackage = importlib.import_module(f"scipy.{name}")
        for member in sorted(subpackage.__all__):
            text = _GIVEAWAYS.split(getattr(subpackage, member).__doc__ or "")[0]
            if len(text.split()) >= 20:
                found[re.sub(r"scipy[\w.]*", " ", text)] = name
    test = list(found)[::4]
    train = [text for place, text in enumerate(found) if place % 4]
    return [train, test, [found[text] for text in train], [found[text] for text in test]]
