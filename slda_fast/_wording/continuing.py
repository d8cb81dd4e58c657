"""More descent on a fitted wording, with one batch of documents."""

import numpy as np

from slda_fast._execution import Corpus
from slda_fast._unfolded.epochs import Epochs
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK, SeedUse
from slda_fast._unfolded.losses import Loss
from slda_fast._wording.feature_rates import LabelMeans, sum_features
from slda_fast._wording.model import Features, Floats, LinearModel, squared_idf
from slda_fast._wording.training import DescentEpoch, DescentTotals, Learner, visit


def continue_training(
    table: Floats,
    intercept: Floats,
    frequencies: Floats,
    n_documents: float,
    corpus: Corpus,
    features: Features,
    loss: Loss,
    seed: int,
    n_epochs: int,
    rate: float,
) -> tuple[LinearModel, Floats, float]:
    """The model, with the features' frequencies and the number of documents after the batch.

    The table, which must not be folded, and the intercept change in place. `rate` multiplies the
    rates of a whole fit.
    """
    epochs, means = Epochs(corpus, loss, seed, least_turn=1), LabelMeans.of(corpus, loss)
    rng = np.random.default_rng([seed, SeedUse.WORDING])
    sums, _ = sum_features(corpus, features, loss, means, NOTHING_HELD_BACK, rng)
    frequencies, n_documents = frequencies + sums.frequencies, n_documents + sums.n_documents
    idf_squares = squared_idf(frequencies, n_documents)
    # Only the batch can say how a feature follows the label, but every batch says how rare it is.
    rates = sums.rates() * idf_squares / squared_idf(sums.frequencies, sums.n_documents).clip(1)
    model = LinearModel.over(features, table, intercept, idf_squares)
    learners = [Learner(*model, sums.with_dimensions(rates, features), NOTHING_HELD_BACK)]

    descent = loss.descent(means.weighted_targets)
    descent = descent._replace(total_rate=rate * descent.total_rate)
    for number in range(n_epochs):
        n_labelled = epochs.labels["labelled"]
        epoch = DescentEpoch(
            seed, number, n_epochs, n_labelled, features, loss, descent, means.loss_weight
        )
        epochs.relay(visit, DescentTotals(learners, 0, 0), number, epoch)
    return model, frequencies, n_documents
