"""class-slda's model: its binary and text files, and its equivalent among our estimators."""

import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from slda_fast._estimators.given_parameters import classifier_from_parameters
from slda_fast._estimators.slda import SLDAClassifier
from slda_fast._files import StrPath, replacing
from slda_fast._lda import DirichletTopics
from slda_fast._limits import MAX_CLASSES, MAX_PRIOR, MIN_PRIOR, check_model_size
from slda_fast._model_file import ModelFileError

_HEADER = struct.Struct("<diii")  # α, K, V, C
_FLOAT = np.dtype("<f8")
LOG_ZERO = -100.0
# Far past any fitted value, and short of float32's overflow.
MAX_COEFFICIENT = 1e20
# Its topics are point estimates. With this many tokens in λ, E log β is log β.
_CERTAIN_COUNT = 1e12


@dataclass(frozen=True)
class ClassSLDAModel:
    alpha: float
    log_topics: np.ndarray  # K × V
    coefficients: np.ndarray  # (C − 1) × K; the last class's are zero

    @property
    def topics(self) -> np.ndarray:
        """K × V probabilities."""
        return softmax(self.log_topics, axis=1)

    @property
    def class_coefficients(self) -> np.ndarray:
        """C × K."""
        return np.vstack([self.coefficients, np.zeros(len(self.log_topics))])

    def to_estimator(self) -> SLDAClassifier:
        topics = DirichletTopics.from_parameters(_CERTAIN_COUNT * self.topics, MIN_PRIOR)
        return classifier_from_parameters(topics, self.alpha, self.class_coefficients)

    def write(self, path: Path) -> None:
        """Write the binary model to `path`, and its text beside it, as `path`.text."""
        n_topics, n_words = self.log_topics.shape
        n_classes = len(self.coefficients) + 1
        with replacing(path) as stream:
            stream.write(_HEADER.pack(self.alpha, n_topics, n_words, n_classes))
            for matrix in (self.log_topics, self.coefficients):
                stream.write(matrix.astype(_FLOAT, copy=False).tobytes())
        with replacing(f"{path}.text") as stream:
            stream.write(
                f"alpha: {self.alpha:f}\nnumber of topics: {n_topics}\n"
                f"size of vocab: {n_words}\nnumber of classes: {n_classes}\n".encode()
            )
            for title, matrix in ((b"betas", self.log_topics), (b"etas", self.coefficients)):
                stream.write(title + b": \n")
                np.savetxt(stream, matrix, fmt="%f", newline=" \n")


def _read_header(path: StrPath) -> tuple[float, int, int, int] | None:
    """The header, if it is plausible. The format has no signature to go by."""
    with Path(path).open("rb") as stream:
        data = stream.read(_HEADER.size)
    # Text can pass for a float, but its bytes are never the zeros that a real V or C has.
    if len(data) < _HEADER.size or 0 not in data[8:]:
        return None
    alpha, n_topics, n_words, n_classes = _HEADER.unpack(data)
    if MIN_PRIOR <= alpha <= MAX_PRIOR and min(n_topics, n_words, n_classes) > 0:
        return alpha, n_topics, n_words, n_classes
    return None


def is_class_slda_model(path: StrPath) -> bool:
    return _read_header(path) is not None


def read_model(path: StrPath) -> ClassSLDAModel:
    header = _read_header(path)
    if header is None:
        raise ModelFileError(f"{path} is not a binary class-slda model, such as final.model.")
    alpha, n_topics, n_words, n_classes = header
    try:
        check_model_size(n_topics, n_words)
    except ValueError as error:
        raise ModelFileError(f"{path} is corrupt or too large. {error}") from None
    if not 2 <= n_classes <= MAX_CLASSES:
        raise ModelFileError(
            f"{path} declares {n_classes:,} classes, outside the limits of 2 to {MAX_CLASSES:,}."
        )

    expected = _HEADER.size + _FLOAT.itemsize * n_topics * (n_words + n_classes - 1)
    if (size := Path(path).stat().st_size) != expected:
        raise ModelFileError(
            f"{path} is {'truncated' if size < expected else 'corrupt'}: it has {size:,} bytes, "
            f"and a class-slda model of {n_topics:,} topics, {n_words:,} words and {n_classes:,} "
            f"classes has {expected:,}."
        )
    values = np.fromfile(path, _FLOAT, offset=_HEADER.size)
    log_topics = values[: n_topics * n_words].reshape(n_topics, n_words)
    coefficients = values[n_topics * n_words :].reshape(n_classes - 1, n_topics)
    if not (log_topics < 1e-6).all():
        raise ModelFileError(f"{path} is corrupt: its topics are not log probabilities.")
    if not (np.abs(coefficients) < MAX_COEFFICIENT).all():
        raise ModelFileError(f"{path} is corrupt: its coefficients are not finite.")
    return ClassSLDAModel(alpha, np.maximum(log_topics, LOG_ZERO), coefficients)
