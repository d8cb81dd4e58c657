"""The largest inputs that we accept. Past them, memory or float32 would give out first."""

MAX_TOPICS = 10_000
MAX_CLASSES = 10_000
MAX_LABEL_CELLS = 200_000_000  # documents × labels, in memory at once
MAX_WORDS = 50_000_000
MAX_MODEL_CELLS = 1_000_000_000  # topics × words
MAX_COUNT = 1e12  # of one word in one document, and of one weight
MIN_WEIGHT = 1e-12  # a smaller one counts as zero
MAX_TARGET = 1e24  # of a real-valued label, in either sign
MAX_DEVIATIONS = 1e9  # of a real-valued label from the training mean, in standard deviations
MIN_PRIOR, MAX_PRIOR = 1e-8, 1e6  # of either Dirichlet
MAX_NGRAM = 10  # words in a phrase
MAX_CANDIDATES = 100  # numbers of topics to compare
MAX_SEED_WORDS = 10_000  # of all the themes together
MAX_WEIGHTED_WORDS = 200_000  # likewise, in a codebook
MAX_TAUGHT_THEMES = 500  # that coded rows name

MAX_GROUPS = 200
MAX_PERIODS = 400
MAX_OTHER_LEVELS = 3_000  # of the controls, besides the one with the most

# The rows of a streamed file that stay in memory. The held-out rows are among them.
SAMPLE_ROWS = 25_000

MAX_SHEET_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_LENGTH = 2**20, 2**14, 2**15 - 1  # Excel's own
# Prose compresses about 4-fold and repetitive exports 30-fold; deflate's own ceiling is 1,032.
MAX_EXPANSION = 250
HARMLESS_BYTES = 10_000_000
# Parquet and Excel store a repeated text once, so an honest table can shrink far more.
HARMLESS_CELL_BYTES = 200_000_000


def check_model_size(n_topics: int, n_words: int) -> None:
    for what, size, limit in (
        ("topics", n_topics, MAX_TOPICS),
        ("words", n_words, MAX_WORDS),
        ("cells (topics × words)", n_topics * n_words, MAX_MODEL_CELLS),
    ):
        if size > limit:
            raise ValueError(f"A model of {size:,} {what} is past the limit of {limit:,}.")


def check_label_cells(n_documents: int, n_labels: int) -> None:
    if n_documents * n_labels > MAX_LABEL_CELLS:
        raise ValueError(
            f"{n_documents:,} documents × {n_labels:,} labels are past the limit of "
            f"{MAX_LABEL_CELLS:,} in memory. Stream the documents from a file, or use fewer labels."
        )


def reading_memory(packed_bytes: int) -> int:
    """The bytes in which a library must read a file whole. It holds each cell twice."""
    return 2 * max(HARMLESS_CELL_BYTES, MAX_EXPANSION * packed_bytes)


def check_expansion(packed_bytes: int, unpacked_bytes: int, harmless: int = HARMLESS_BYTES) -> None:
    """Refuse compressed data that would fill memory out of all proportion to its size."""
    if unpacked_bytes > max(harmless, MAX_EXPANSION * packed_bytes):
        raise ValueError(
            f"{packed_bytes:,} compressed bytes expand to {unpacked_bytes:,}, "
            f"past the limit of {MAX_EXPANSION} times their size"
        )
