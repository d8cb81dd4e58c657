"""Small random problems, each in the reference's form and in the kernels'."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from slda_fast._execution import Rows, Shard, Team
from slda_fast._execution.counts import canonical_counts
from slda_fast._targets import Classes, LabelSets, Quantities, Quantity
from slda_fast._unfolded.batches import Epoch, EpochTotals, WordPlan, visit
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK
from slda_fast._unfolded.losses import loss_for
from slda_fast._unfolded.model import Layers, Model
from tests.unfolded.reference import Document, Parameters

GENERATIVE_WEIGHT, L2_PENALTY = 0.03, 0.02


@dataclass
class Case:
    n_topics: int
    n_outputs: int
    n_layers: int
    tied: bool = True
    log_counts: bool = True
    lengths: tuple = (1, 3, 0, 16, 17, 40, 70, 5, 9)  # in entries
    n_words: int = 90
    formula: str = ""  # by default squared for one output, and otherwise softmax

    def __str__(self):
        sizes = f"K{self.n_topics}-C{self.n_outputs}-L{self.n_layers}"
        return f"{self.formula}-{sizes}-{'un' * (not self.tied)}tied"

    def __post_init__(self):
        rng = np.random.default_rng(self.n_topics)
        n_tables, n_documents = 1 if self.tied else self.n_layers, len(self.lengths)
        self.parameters = Parameters(
            rng.dirichlet(np.ones(self.n_words), (n_tables, self.n_topics)),
            rng.uniform(0.3, 2, (n_tables, self.n_topics)),
            rng.normal(scale=2, size=(self.n_outputs, self.n_topics)),
            rng.normal(size=self.n_outputs),
        )
        weights = rng.uniform(0.5, 2, (2, self.n_words)).astype(np.float32)
        self.word_weights, self.generative_weights = weights
        counts = np.zeros((n_documents, self.n_words))
        for row, length in zip(counts, self.lengths, strict=True):
            row[rng.choice(self.n_words, length, replace=False)] = rng.uniform(0.2, 6, length)
        self.counts = canonical_counts(sparse.csr_matrix(counts))
        self.formula = self.formula or ("squared" if self.n_outputs == 1 else "softmax")
        names, shape = np.arange(self.n_outputs), (n_documents, self.n_outputs)
        if self.formula == "squared":
            self.loss = loss_for(Quantities(names, "array", (Quantity(0, 1),) * self.n_outputs))
            targets, pseudo_labels = rng.normal(size=shape), rng.normal(size=shape)
        elif self.formula == "logistic":
            self.loss = loss_for(LabelSets.named(names, "array"))
            targets, pseudo_labels = rng.integers(2, size=shape).astype(float), rng.random(shape)
        else:
            self.loss = loss_for(Classes.named(names))
            targets = rng.integers(self.n_outputs, size=(n_documents, 1)).astype(float)
            pseudo_labels = rng.dirichlet(np.ones(self.n_outputs), n_documents)
        # Every fourth document has no label, and others lack some of their cells.
        rows, columns = np.indices(targets.shape)
        is_known = (rows % 4 != 3) & ((columns == 0) | ((rows + columns) % 3 > 0))
        label_weights = rng.uniform(0.5, 2, targets.shape) * is_known
        self.rows = Rows(targets, label_weights, rng.uniform(0.5, 2, n_documents))
        self.pseudo_labels = pseudo_labels.astype(np.float32)
        self.shard = Shard.from_matrix(self.counts, self.rows)

    def document(self, d):
        words, counts = self.counts[d].indices, self.counts[d].data.astype(float)
        if self.log_counts:
            counts = np.where(counts > 1, 1 + np.log(counts), counts)
        rows = self.rows
        target, label_weight, weight = rows.targets[d], rows.label_weights[d], rows.weights[d]
        if not label_weight.any():
            target, label_weight = self.pseudo_labels[d], 1
        elif self.formula == "softmax":
            target = np.eye(self.n_outputs)[int(target[0])]
        generative_counts = GENERATIVE_WEIGHT * weight * counts * self.generative_weights[words]
        counts = counts * self.word_weights[words]
        return Document(
            words, counts, generative_counts, target, label_weight * weight, self.formula
        )

    def documents(self):
        return [self.document(d) for d in range(len(self.lengths))]

    def model(self):
        beta, alpha, eta, b = vars(self.parameters).values()
        layers = Layers.from_topics(beta, alpha, self.word_weights, self.n_layers, self.log_counts)
        return Model.untrained(layers, eta, b)

    def train(self, adam, rate, batch_size=1000, dropout=0.0, n_threads=1, predicts_dropped=False):
        """One epoch of the kernel."""
        settings = {
            "loss": self.loss.kernel_number,
            "adam": adam,
            "predicts_dropped": predicts_dropped,
            "dropout": dropout,
            "generative_weight": GENERATIVE_WEIGHT,
            "l2_penalty": L2_PENALTY,
            "least_prior": 1e-8,
            "most_prior": 1e6,
        } | dict.fromkeys(["coef_rate", "intercept_rate", "prior_rate"], 1)
        vocabulary = WordPlan.split(self.generative_weights, np.ones(self.n_words))
        epoch = Epoch(
            0, 0, self.loss, settings, vocabulary, batch_size, rate, rate, len(self.lengths), 1,
            NOTHING_HELD_BACK,
        )  # fmt: skip
        totals = EpochTotals(self.model(), 0, 0, np.zeros(self.n_topics))
        with Team(n_threads) as team:
            return visit(self.shard, team, {"pseudo_labels": self.pseudo_labels}, totals, epoch)

    def parameters_of(self, model):
        return Parameters(
            model.layers.topics(),
            model.layers.prior[:, : self.n_topics],
            model.coef[:, : self.n_topics],
            model.intercept[: self.n_outputs],
        )


CASES = [
    Case(5, 3, n_layers=1),
    Case(7, 2, n_layers=4, log_counts=False),
    Case(16, 1, n_layers=3),
    Case(21, 19, n_layers=3, tied=False),
    Case(33, 1, n_layers=2, tied=False),
    Case(83, 70, n_layers=5),
    Case(9, 7, n_layers=3, formula="squared"),
    Case(18, 17, n_layers=2, tied=False, formula="squared"),
    Case(6, 1, n_layers=2, formula="logistic"),
    Case(12, 16, n_layers=3, formula="logistic"),
    Case(20, 37, n_layers=2, tied=False, formula="logistic"),
]
