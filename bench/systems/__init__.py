"""The systems that the peer benchmark runs, each with one adapter."""

from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec

from bench.systems.base import Adapter


@dataclass(frozen=True)
class System:
    """Names its adapter, so that a library is imported only by the process that measures it."""

    name: str
    label: str
    library: str
    adapter: str
    classes: bool = True
    real_target: bool = True

    @property
    def is_ours(self) -> bool:
        return self.library == "slda_fast"

    @property
    def is_installed(self) -> bool:
        return find_spec(self.library) is not None

    def load(self) -> type[Adapter]:
        module, name = self.adapter.split(":")
        return getattr(import_module(module, __name__), name)


# The yardstick runs first, so that every later row has its ratio, and ours run next to it in time.
SYSTEMS = [
    System("sklearn-lda", "scikit-learn LDA", "sklearn", ".scikit_learn:LDA"),
    System("slda", "sLDA", "slda_fast", ".ours:SLDA"),
    System("slda-random", "sLDA, random start", "slda_fast", ".ours:RandomStart"),
    System("nuf", "NUF-SLDA", "slda_fast", ".ours:NUF", real_target=False),
    System("ncf", "NCF-SLDA", "slda_fast", ".ours:NCF", real_target=False),
    System("unfolded", "Unfolded sLDA", "slda_fast", ".ours:Unfolded"),
    System("tfidf-svm", "TF-IDF + SVM", "sklearn", ".scikit_learn:Tfidf", real_target=False),
    System("tfidf-ridge", "TF-IDF + ridge", "sklearn", ".scikit_learn:Tfidf", classes=False),
    System("tomotopy-lda", "tomotopy LDA", "tomotopy", ".tomotopy:LDA"),
    System("tomotopy-slda", "tomotopy sLDA", "tomotopy", ".tomotopy:SLDA"),
    System("gensim-lda", "gensim LDA", "gensim", ".gensim:LDA"),
    System("topica-labeled", "topica LabeledLDA", "topica", ".topica:Labeled", real_target=False),
    System("topica-disclda", "topica DiscLDA", "topica", ".topica:DiscLDA", real_target=False),
    System("topica-scholar", "topica Scholar", "topica", ".topica:Scholar", real_target=False),
    System("topica-slda", "topica sLDA", "topica", ".topica:SLDA", classes=False),
    System("topica-gibbs", "topica sLDA, Gibbs", "topica", ".topica:GibbsSLDA", classes=False),
]
