"""More descent on a fitted wording, with one batch of documents."""

import numpy as np

from slda_fast._execution import Corpus
from slda_fast._unfolded.epochs import Epochs
from slda_fast._unfolded.held_back import NOTHING_HELD_BACK, SeedUse
from slda_fast._unfolded.losses import Loss
from slda_fast._wording.feature_rates import FeatureSums, LabelMeans, sum_features
from slda_fast._wording.model import Features, Floats, LinearModel, squared_idf
from slda_fast._wording.training import DescentEpoch, DescentTotals, Learner, visit

_N_EPOCHS = 2


def sum_batch(corpus: Corpus, features: Features, loss: Loss, seed: int) -> FeatureSums:
    rng, means = np.random.default_rng([seed, SeedUse.WORDING]), LabelMeans.of(corpus, loss)
    return sum_features(corpus, features, loss, means, NOTHING_HELD_BACK, rng)[0]


def continue_training(
    model: LinearModel,
    idf_squares: Floats,
    corpus: Corpus,
    sums: FeatureSums,
    features: Features,
    loss: Loss,
    seed: int,
) -> None:
    """Descends at a whole fit's rates, and changes the model in place.

    `sums` are the corpus's, and `idf_squares` are of all the documents so far.
    """
    epochs, means = Epochs(corpus, loss, seed, least_turn=1), LabelMeans.of(corpus, loss)
    # Only the batch can say how a feature follows the label, but every batch says how rare it is.
    rates = sums.rates() * idf_squares / squared_idf(sums.frequencies, sums.n_documents).clip(1)
    learners = [Learner(*model, sums.with_dimensions(rates, features), NOTHING_HELD_BACK)]
    descent, n_labelled = loss.descent(means.weighted_targets), epochs.labels["labelled"]
    for number in range(_N_EPOCHS):
        epoch = DescentEpoch(
            seed, number, _N_EPOCHS, n_labelled, features, loss, descent, means.loss_weight
        )
        epochs.relay(visit, DescentTotals(learners, 0, 0), number, epoch)
