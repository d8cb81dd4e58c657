"""A pretrained sentence encoder, run by ONNX Runtime so that it needs no GPU framework."""

from __future__ import annotations

import mmap
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from slda_fast._extras import import_extra

# The recommended model comes from its ONNX export, whose 8-bit weights take 23 MB. The commit is
# fixed, so that no later change to that repository alters a fit.
_RECOMMENDED_NAMES = "all-MiniLM-L6-v2", "sentence-transformers/all-MiniLM-L6-v2"
_RECOMMENDED_EXPORT = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
_RECOMMENDED_COMMIT = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER_FILE, _NETWORK_FILE = "tokenizer.json", "onnx/model.onnx"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
# A large network keeps its weights in other files. This is protobuf's entry for one's name,
# after the name's length.
_WEIGHTS_FILE = re.compile(rb"\n\x08location\x12(.)(\w[\w.-]*)", re.DOTALL)
_MOST_TOKENS = 128
_MOST_CHARACTERS = 2000  # which hold that many tokens
_WORDS_AT_ONCE, _TEXTS_AT_ONCE = 256, 32


class SentenceEncoder:
    """Gives a word or a text the mean of the network's last layer over its tokens."""

    def __init__(self, tokenizer_path: Path, network_path: Path, n_threads: int) -> None:
        is_quiet = _opt_out("ORT_DISABLE_TELEMETRY")
        runtime = import_extra("onnxruntime", "vectors")
        if is_quiet:
            runtime.disable_telemetry_events()
        tokenizers = import_extra("tokenizers", "vectors")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = n_threads
        try:
            self._network = runtime.InferenceSession(
                str(network_path), options, providers=["CPUExecutionProvider"]
            )
            self.tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_path))
        except Exception as error:  # neither library's errors have a narrower base class
            raise ValueError(
                f"The encoder in {tokenizer_path.parent} is damaged or lacks a file: {error}"
            ) from error
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MOST_TOKENS)
        # Every fit asks for the same common words, which take most of the time.
        self._encode = lru_cache(maxsize=2)(self._run)

    def encode(self, words: list[str]) -> NDArray[np.float32]:
        return self._encode(tuple(words))

    def encode_texts(self, texts: list[str]) -> NDArray[np.float32]:
        starts = (text[:_MOST_CHARACTERS].encode(errors="replace").decode() for text in texts)
        return self._run(tuple(starts), _TEXTS_AT_ONCE)

    def _run(self, words: tuple[str, ...], at_once: int = _WORDS_AT_ONCE) -> NDArray[np.float32]:
        """Words of one length go together, so that nothing is padded."""
        numbers = [self.tokenizer.encode(word).ids for word in words]
        lengths = np.array([len(tokens) for tokens in numbers])
        order, parts = np.argsort(lengths, kind="stable"), []
        for alike in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            for batch in np.array_split(alike, -(-len(alike) // at_once)):
                ids = np.array([numbers[i] for i in batch], np.int64)
                known = {"input_ids": ids, "attention_mask": 0 * ids + 1, "token_type_ids": 0 * ids}
                inputs = {wanted.name: known[wanted.name] for wanted in self._network.get_inputs()}
                parts.append(self._network.run(None, inputs)[0].mean(axis=1))
        return np.concatenate(parts)[np.argsort(order)]


def _opt_out(variable: str) -> bool:
    """Turn a library's telemetry off, unless the user has set its variable, and say if it is off.

    The library reads the variable once, so one that was imported earlier must be told as well.
    """
    return os.environ.setdefault(variable, "1") == "1"


def _weights_files(network: Path) -> list[str]:
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return sorted({name[: length[0]].decode() for length, name in _WEIGHTS_FILE.findall(data)})


@lru_cache(maxsize=1)
def load_encoder(name: str, n_threads: int) -> SentenceEncoder:
    """From a folder, or else from the Hugging Face Hub, whose client keeps what it downloads.

    A name may end in @ and a commit, tag or branch.
    """
    if Path(name).is_dir():
        paths = [Path(name, file) for file in (_TOKENIZER_FILE, _NETWORK_FILE)]
        if not all(path.is_file() for path in paths):
            raise ValueError(f"The folder {name} needs {_TOKENIZER_FILE} and {_NETWORK_FILE}.")
        return SentenceEncoder(paths[0], paths[1], n_threads)
    (model, _, revision), network = name.partition("@"), _NETWORK_FILE
    if model in _RECOMMENDED_NAMES:
        (model, network), revision = _RECOMMENDED_EXPORT, revision or _RECOMMENDED_COMMIT
    # A mistyped path is not sent to the hub.
    if not _HUB_NAME.fullmatch(model) or (Path(model).parent.is_dir() and not revision):
        raise ValueError(
            f"word_vectors={name!r} is no file or folder. Check the path. A model on the Hugging "
            f"Face Hub is given as OWNER/NAME@main; {_RECOMMENDED_NAMES[0]} suits English."
        )
    is_quiet = _opt_out("HF_HUB_DISABLE_TELEMETRY")
    hub = import_extra("huggingface_hub", "vectors")
    constants: Any = import_extra("huggingface_hub.constants", "vectors")
    constants.HF_HUB_DISABLE_TELEMETRY |= is_quiet

    def downloaded(file: str) -> Path:
        return Path(hub.hf_hub_download(model, file, revision=revision or None))

    try:
        paths = [downloaded(file) for file in (_TOKENIZER_FILE, network)]
        for file in _weights_files(paths[1]):
            downloaded(f"onnx/{file}")
    except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
        raise ValueError(
            f"word_vectors={name!r} is no file or folder, and no model of that name with "
            f"{_TOKENIZER_FILE} and {network} could be downloaded ({type(error).__name__}). "
            f"Check the name and the connection; {_RECOMMENDED_NAMES[0]} suits English."
        ) from error
    return SentenceEncoder(paths[0], paths[1], n_threads)
