"""Each parser that we wrote: valid files to start from, and what to do with a damaged one."""

import struct
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slda_fast import TextModel, ThemeModel, load
from slda_fast._class_slda.inputs import read_labels, read_settings
from slda_fast._kernels.tokenizer import Segmented
from slda_fast._tables.readers.ldac import read_ldac
from slda_fast._tables.readers.table import open_table
from slda_fast._text.vectorizer import Vectorizer
from tests.fuzz.mutations import mutate_archive, mutate_bytes
from tests.text.twin import assert_like_twin, random_texts

SETTINGS = (
    b"var max iter 20\nvar convergence 1e-3\nem max iter 50\n"
    b"em convergence 1e-4\nL2 penalty 0.01\nalpha fixed\n"
)
CLASS_SLDA_MODEL = (
    struct.pack("<diii", 0.1, 2, 3, 3)
    + np.log([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]).astype("<f8").tobytes()
    + np.array([[2, -1], [0.5, 0.5]], "<f8").tobytes()
)
SAVED_MODELS = sorted((Path(__file__).parents[1] / "saved_models").glob("*/*.slda"))


class Parser(NamedTuple):
    seeds: list[bytes]
    # Returns, or raises ValueError. Anything else is a finding.
    use: Callable[[Path], object]
    mutate: Callable = mutate_bytes


def use_corpus(path):
    counts = read_ldac(path)
    counts.check_format(full_check=True)
    assert np.isfinite(counts.data).all() and (counts.data >= 0).all()


def use_model(path):
    """A model that opens must work: its kernels index by what the file said."""
    model = load(path)
    if isinstance(model, TextModel | ThemeModel):
        documents = ["lovely parcel", ""]
    else:
        documents = np.ones((2, model.n_features_in_))
    assert len(model.predict(documents)) == 2
    assert np.isfinite(model.transform(documents)).all()


def use_text(path):
    """Any text gives the tokens of the twin, and counts that add up."""
    text = path.read_bytes().decode(errors="surrogateescape")
    for punctuation in (False, True):
        assert_like_twin(text, punctuation)
    lines = text.split("\n")
    vectorizer = Vectorizer(ngram_range=(1, 3), stop_words=lines[:2])
    try:
        counts = vectorizer.fit_transform([*lines, Segmented(text)])
    except ValueError as error:
        if "no words" not in str(error):
            raise
        raise ValueError(f"{path}: {error}") from error
    counts.check_format(full_check=True)
    assert counts[[-1]].sum() <= 3 * len(text) and counts.sum(axis=0).min() >= 1
    assert (vectorizer.transform(lines) != counts[:-1]).nnz == 0


PARSERS = {
    "text": Parser([b"", *(text.encode(errors="ignore") for text in random_texts(300))], use_text),
    "ldac": Parser([b"3 0:1 4:2 7:10\n0\n2 1:1.5 1:3\r\n"], use_corpus),
    "settings": Parser([SETTINGS, b"# " + b"a remark " * 20 + b"\n" + SETTINGS], read_settings),
    "labels": Parser([b"0\r\n1\r\n2\r\n"], lambda path: read_labels(path, 3)),
    "class-slda-model": Parser([CLASS_SLDA_MODEL], use_model),
    "model": Parser([path.read_bytes() for path in SAVED_MODELS], use_model, mutate_archive),
    "csv": Parser(
        [b'Title\n\nid;text;label\r\n1;"a; ""b""\nc";x\r\n2;d;y\r\n', b"text\tlabel\na b\t1\n"],
        lambda path: list(open_table(path, ["text", "label"]).chunks()),
    ),
}


def is_accepted(parser, path, rng):
    """Try one damaged file. A refusal must name it."""
    path.write_bytes(parser.mutate(rng.choice(parser.seeds), rng))
    try:
        parser.use(path)
    except ValueError as error:
        if str(path) not in str(error):
            raise
        return False
    return True
