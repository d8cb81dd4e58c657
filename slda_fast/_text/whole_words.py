"""The words to show for the characters and runs of scripts without spaces.

Counts need no word boundaries, but readers do. A sample of the texts is cut wherever two
characters are much less attached than those beside them, and each character and run is then shown
as the piece in which it most often lies.
"""

from __future__ import annotations

import numpy as np

from slda_fast._kernels.tokenizer import Words, word_keys
from slda_fast._text.learnable import copy_keys, later_copies
from slda_fast._text.tokens import Kind, Tokens

_TOKENS_TO_READ = 500_000
# The attachment of AB is count(AB) / √(count(A) count(B)). A word ends where it is under the first
# of these, or under the second times that of a run beside it. They were chosen by how many
# of the pieces of Chinese reviews a dictionary has.
_LEAST_ATTACHMENT = 0.03
_LEAST_RELATIVE_ATTACHMENT = 0.7
_LONGEST_WORD = 12  # characters


def whole_words(terms: Words, tokens: Tokens, least_texts: int) -> list[str] | None:
    """What to show for each term, or None if no script lacks spaces.

    It is "" for a run that mostly straddles two words. A longer word is shown only if
    `least_texts`, which is 1 or 2, have it.
    """
    run_words = tokens.words.take(np.flatnonzero(tokens.words.kinds() == Kind.RUN))
    if not len(run_words) or (terms.find(run_words) < 0).all():
        return None
    sample = tokens[:: len(tokens.numbers) // _TOKENS_TO_READ + 1]
    sample = sample[~later_copies(copy_keys(sample))]
    found = _commonest_pieces(sample, terms.find(tokens.words) >= 0, least_texts)
    runs = set(run_words.tolist())
    return [
        _merged(term.split(" "), runs) if " " in term else found.get(term, term)
        for term in terms.tolist()
    ]


def _merged(phrase: list[str], runs: set[str]) -> str:
    """The runs AB and BC as ABC."""
    if not runs.issuperset(phrase):
        return " ".join(phrase)
    merged = phrase[0]
    for run in phrase[1:]:
        shared = max(n for n in range(len(run)) if merged.endswith(run[:n]))
        merged += run[shared:]
    return merged


def _commonest_pieces(tokens: Tokens, is_wanted: np.ndarray, least_texts: int) -> dict[str, str]:
    kinds = tokens.words.kinds()
    is_character = kinds == Kind.CHARACTER
    runs = tokens.runs_among(np.flatnonzero(kinds[tokens.numbers] == Kind.RUN), is_character)
    is_unspaced = is_character[tokens.numbers]
    is_unspaced[runs] = True
    places = np.flatnonzero(is_unspaced)
    numbers = tokens.numbers[places]
    is_run = ~is_character[numbers]
    if not is_run.any():
        return {}
    counts = np.bincount(numbers)[numbers].astype(float)
    # A run lies between its two characters. One occurrence is no evidence of attachment.
    attachment = is_run * (counts - 1) / np.sqrt(np.roll(counts, 1) * np.roll(counts, -1))
    beside = np.maximum(np.roll(attachment, 2), np.roll(attachment, -2))
    is_cut = is_run & (
        attachment < np.maximum(_LEAST_ATTACHMENT, _LEAST_RELATIVE_ATTACHMENT * beside)
    )

    # A piece is a stretch of characters and the runs inside it, or else one cut run.
    is_inner = is_run & ~is_cut
    starts = np.flatnonzero(~is_inner & ~np.roll(is_inner, 1))
    lengths = np.diff(starts, append=len(numbers))
    own_keys = word_keys(tokens.words)[numbers]
    piece = np.repeat(np.arange(len(starts)), lengths)
    keys = np.add.reduceat(own_keys, starts)[piece] * np.uint64(3) + own_keys
    _, examples, alike, votes = np.unique(keys, True, True, True)
    if least_texts > 1:
        texts = np.searchsorted(tokens.starts, places, side="right")
        is_shared = np.bincount(alike, texts != texts[examples][alike]) > 0
        # A cut run and a lone character show nothing more than themselves.
        is_shared |= lengths[piece[examples]] == 1
        examples, votes = examples[is_shared], votes[is_shared]
    examples = examples[np.lexsort((examples, -votes))]
    examples = examples[np.unique(numbers[examples], return_index=True)[1]]
    examples = examples[is_wanted[numbers[examples]]]

    spelled, found = tokens.words.tolist(), {}
    for example in examples[lengths[piece[examples]] < 2 * _LONGEST_WORD].tolist():
        start, length = starts[piece[example]], lengths[piece[example]]
        characters = [] if is_cut[example] else numbers[start : start + length : 2].tolist()
        found[spelled[numbers[example]]] = "".join(spelled[number] for number in characters)
    return found
