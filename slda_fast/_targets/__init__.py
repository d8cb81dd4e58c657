"""The kinds of label. Each has a Target, which encodes, decodes, groups and scores it."""

from slda_fast._targets.base import Target, position_among
from slda_fast._targets.classes import Classes
from slda_fast._targets.groups import Groups
from slda_fast._targets.kinds import fit_target, named_target, restore_target, target_kind
from slda_fast._targets.label_sets import LabelSets
from slda_fast._targets.labels import Labels, LabelTally
from slda_fast._targets.no_label import NoLabel
from slda_fast._targets.quantities import Quantities, Quantity
from slda_fast._targets.reading import (
    check_sample_weight,
    estimator_labels,
    summary_labels,
    text_labels,
)
