"""The kinds of label. Each has a Target, which encodes, decodes, groups and scores it."""

from slda_fast._targets.base import Target, position_among
from slda_fast._targets.classes import Classes
from slda_fast._targets.groups import Groups
from slda_fast._targets.kinds import fit_target, restore_target, target_kind
from slda_fast._targets.labels import (
    Labels,
    LabelTally,
    estimator_labels,
    summary_labels,
    text_labels,
)
from slda_fast._targets.quantities import Quantity
from slda_fast._targets.weights import check_sample_weight

__all__ = [
    "Classes",
    "Groups",
    "LabelTally",
    "Labels",
    "Quantity",
    "Target",
    "check_sample_weight",
    "estimator_labels",
    "fit_target",
    "position_among",
    "restore_target",
    "summary_labels",
    "target_kind",
    "text_labels",
]
