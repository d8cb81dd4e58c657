"""Pretrained word vectors: where they come from, and the compact form that a model keeps."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slda_fast import _kernels
from slda_fast._estimators.parameters import Rule
from slda_fast._execution import usable_threads
from slda_fast._execution.threads import serial_blas
from slda_fast._kernels.tokenizer import Keys, Words, word_keys
from slda_fast._tables.remarks import quoted
from slda_fast._tables.text_files import format_suffix, numbered_lines
from slda_fast._text.learnable import learnable
from slda_fast._text.tokenizer import Tokenizer
from slda_fast._text.tokens import Kind, Tokens
from slda_fast._wording.sentence_encoder import load_encoder

Floats = NDArray[np.float32]

MOST_CORPUS_WORDS = 25_000
MOST_COMMON_WORDS = 15_000  # of the source's own, for texts that are still to come
MOST_DIMENSIONS = 128
_LINES_AT_ONCE = 10_000
# A name with one of these endings is a file's, even if it is missing, and is never sent to a hub.
_FILE_ENDINGS = ".txt", ".vec", ".bin", ".gz", ".bz2", ".xz", ".zip"
# Only a space or a tab ends a cell: published files have entries with a no-break space.
_CELL = re.compile(r"[^ \t]+")
_FORMAT = "A file must be in word2vec's text format: a word and its numbers on each line."

SOURCE_RULE = Rule(
    lambda value: value is None or isinstance(value, os.PathLike) or hasattr(value, "encode"),
    "None, a model's name, a path or an object with an encode method",
)


@dataclass(frozen=True)
class WordVectors:
    """Unit vectors in 8 bits, along the leading principal axes of the pretrained ones."""

    keys: NDArray[np.uint64]  # hashes of the words
    values: NDArray[np.int8]  # words × dimensions, which are padded

    @classmethod
    def compact(cls, keys: NDArray[np.uint64], vectors: Floats) -> WordVectors:
        """A word's first vector counts. Centring takes out what all the words share."""
        keys, firsts = np.unique(keys, return_index=True)
        centred = _unit_rows(vectors[firsts].astype(np.float64))
        centred -= centred.mean(axis=0)
        with serial_blas():
            axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :MOST_DIMENSIONS]
            reduced = _unit_rows(centred @ axes)
        levels = np.rint(reduced * (127 / np.abs(reduced).max(initial=1e-9)))
        return cls(keys, _kernels.pad_rows(levels, dtype=np.int8))

    def __getstate__(self) -> dict[str, Any]:
        return {"keys": self.keys, "values": self.values}

    @cached_property
    def _lookup(self) -> Keys:
        return Keys(self.keys)

    def of(self, words: Words) -> Floats:
        """Words × dimensions, with zeros for a word that has no vector."""
        vectors = _kernels.aligned_zeros((len(words), self.values.shape[1]))
        if len(self.keys):
            rows = self._lookup.find(word_keys(words))
            vectors[rows >= 0] = self.values[rows[rows >= 0]]
        return vectors


NO_VECTORS = WordVectors(np.zeros(0, np.uint64), np.zeros((0, 0), np.int8))


class VectorSource(NamedTuple):
    """The `word_vectors` parameter, with what is needed to read it."""

    given: Any
    language: str
    n_jobs: int | None

    def learn(self, tokens: Tokens, least_texts: int = 2) -> WordVectors:
        """The vectors of the words that so many texts have, and of the source's commonest."""
        if self.given is None:
            return NO_VECTORS
        frequencies = learnable(tokens).frequencies().texts
        frequencies *= (frequencies >= least_texts) & (tokens.words.kinds() != Kind.PUNCTUATION)
        commonest = np.argsort(-frequencies, kind="stable")[:MOST_CORPUS_WORDS]
        wanted = sorted(tokens.words.tolist(commonest[frequencies[commonest] > 0]))
        if not isinstance(self.given, str | os.PathLike):
            found = self._encoded(self.given, wanted)
        elif _names_a_file(self.given):
            found = self._read(os.fspath(self.given), set(wanted))
        else:
            encoder = load_encoder(os.fspath(self.given), usable_threads(self.n_jobs))
            found = self._encoded(encoder, wanted)
        parts = [(words, vectors) for words, vectors in found if words]
        words = list(chain.from_iterable(words for words, _ in parts))
        if set(wanted).isdisjoint(words):
            raise ValueError(f"word_vectors has no vector for any word of the texts. {_FORMAT}")
        vectors = np.concatenate([vectors for _, vectors in parts])
        if not np.isfinite(vectors).all():
            raise ValueError("word_vectors holds NaN or infinity.")
        distinct = Words()
        numbers = distinct.add(words)
        return WordVectors.compact(word_keys(distinct)[numbers], vectors)

    def of_texts(self, texts: list[str]) -> NDArray[np.float64] | None:
        """A unit vector for each text, or None if the source has vectors only for words."""
        if not isinstance(self.given, str | os.PathLike):
            try:
                vectors = np.asarray(self.given.encode(texts), np.float64)
            except LookupError:  # from a table of words
                return None
        elif _names_a_file(self.given):
            return None
        else:
            encoder = load_encoder(os.fspath(self.given), usable_threads(self.n_jobs))
            vectors = encoder.encode_texts(texts).astype(np.float64)
        return _unit_rows(np.nan_to_num(vectors))

    def _encoded(self, encoder: Any, wanted: list[str]) -> Iterator[tuple[list[str], Floats]]:
        common = self._common_words(encoder, _blocks("".join(wanted)))
        for words in filter(None, [common, sorted(set(wanted).difference(common))]):
            vectors = np.asarray(encoder.encode(words), np.float32)
            if vectors.ndim != 2 or len(vectors) != len(words) or not vectors.size:
                raise ValueError(
                    f"word_vectors.encode must return a row for each word, but for {len(words)} "
                    f"words it returned the shape {vectors.shape}."
                )
            yield words, vectors

    def _common_words(self, encoder: Any, blocks: set[int]) -> list[str]:
        """The first whole words of the encoder's tokenizer, if it has one, that are in the texts'
        scripts. Tokenizers number their commonest entries first."""
        if not hasattr(getattr(encoder, "tokenizer", None), "get_vocab"):
            return []
        numbers = encoder.tokenizer.get_vocab()
        entries = (entry.lstrip("▁Ġ") for entry in sorted(numbers, key=numbers.get))
        words = self._as_words([entry for entry in entries if entry.isalpha()])
        distinct = dict.fromkeys(word for word in words if word and _blocks(word) <= blocks)
        return list(distinct)[:MOST_COMMON_WORDS]

    def _read(self, path: str, wanted: set[str]) -> Iterator[tuple[list[str], Floats]]:
        """A word2vec text file has a word and its numbers on each line, commonest first. A first
        line of two counts is optional."""
        if format_suffix(path) == ".bin":
            raise ValueError(f"{path} is binary, by its name. {_FORMAT}")
        lines, n_read, width = numbered_lines(path), 0, 0
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            if not n_read and re.fullmatch(r"\d+\s+\d+", batch[0][1]):
                width = int(batch.pop(0)[1].split()[1])
            spelled = self._as_words([next(_CELL.finditer(line))[0] for _, line in batch])
            words, rows = [], []
            for word, (number, line) in zip(spelled, batch, strict=True):
                n_read += 1
                if not (word in wanted or (word and n_read <= MOST_COMMON_WORDS)):
                    continue
                n_in_entry, row = _entry_and_numbers(line, width)
                width = width or len(row)
                if len(row) != width or not row:
                    count = f"{width} numbers, as at its start" if width else "its numbers"
                    raise ValueError(
                        f"Line {number} of {path} is not a word and {count}: "
                        f"{quoted(line)}. {_FORMAT}"
                    )
                if n_in_entry == 1:
                    words.append(word)
                    rows.append(np.array(row, np.float32))
            yield words, np.array(rows)

    def _as_words(self, entries: list[str]) -> list[str]:
        """Each entry as the tokeniser spells it, or "" if it is not one word."""
        tokens = Tokenizer(self.language, punctuation=True).tokenize(entries)
        firsts, lengths = tokens.starts[:-1], np.diff(tokens.starts)
        kinds = np.append(tokens.words.kinds()[tokens.numbers], [Kind.PUNCTUATION] * 2)
        # Two characters of a script without spaces are read as each of them, and as their run.
        is_run = (lengths == 3) & (kinds[firsts + 1] == Kind.RUN)
        is_word = is_run | ((lengths == 1) & (kinds[firsts] != Kind.PUNCTUATION))
        spellings = iter(tokens.words.tolist(tokens.numbers[(firsts + is_run)[is_word]]))
        return [next(spellings) if flag else "" for flag in is_word]


def _blocks(text: str) -> set[int]:
    """The runs of 128 code points that the text draws on, which stand in for its scripts."""
    return {ord(character) // 128 for character in set(text)}


def _names_a_file(given: str | os.PathLike[str]) -> bool:
    """Otherwise it names an encoder's folder, or a model on the hub."""
    path = Path(given)
    looks_like_a_path = (
        not isinstance(given, str)
        or given.lower().endswith(_FILE_ENDINGS)
        or given.startswith((".", "/", "~"))
        or "\\" in given
    )
    return not path.is_dir() and (path.exists() or looks_like_a_path)


def _entry_and_numbers(line: str, width: int) -> tuple[int, list[float]]:
    """How many cells the line's entry takes, and the numbers that end the line.

    An entry of several words takes several cells, and one of only white space takes none.
    """
    cells, numbers = _CELL.findall(line), []
    with suppress(ValueError):
        for cell in reversed(cells if len(cells) == width else cells[1:]):
            numbers.append(float(cell))
    return len(cells) - len(numbers), numbers[::-1]


def _unit_rows(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
