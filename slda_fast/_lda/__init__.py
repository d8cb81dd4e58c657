"""Plain LDA, and the starts of both training loops. Other parts import from here alone."""

from slda_fast._lda.blocks import Blocks, equal_blocks, general_topics, sized_blocks
from slda_fast._lda.doc_prior import learned_prior
from slda_fast._lda.plain import (
    Sweeps,
    document_bounds,
    even_counts,
    infer,
    infer_entry_shares,
    length_terms,
    plain_counts,
    plain_pass,
    probability_table,
)
from slda_fast._lda.pseudo_labels import PseudoLabeller, fit_pseudo_labeller
from slda_fast._lda.starts.first_topics import flat_start, flat_topics, seeded_blocks
from slda_fast._lda.starts.graph import Rounds, WordGraph, topics_from
from slda_fast._lda.starts.sampled import SampleSettings, sampled_start
from slda_fast._lda.starts.staged import refined_topics, staged_start
from slda_fast._lda.topics import CorpusSize, DirichletTopics, WordCounter, WordTable
