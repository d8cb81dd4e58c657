import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slda_fast._tables.readers.ldac import read_ldac


def test_repeats_add_up_and_empty_documents_stay(tmp_path):
    content = b"\xef\xbb\xbf0\r\n3 2:1\t0:2.5  2:3 \r\n\r\n1 3:1\r\n0"
    (tmp_path / "a.gz").write_bytes(gzip.compress(content))
    expected = np.array([[0, 0, 0, 0], [2.5, 0, 4, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
    np.testing.assert_array_equal(read_ldac(tmp_path / "a.gz").toarray(), expected)
    np.testing.assert_array_equal(read_ldac(tmp_path / "a.gz", 3).toarray(), expected[:, :3])
    assert read_ldac(tmp_path / "a.gz", 9).shape == (4, 9)


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "no documents"),
        ("1 0:1\n2 0:1", "line 2: it declares '2' pairs and has 1"),
        ("2000000000 0:1", "declares '2000000000' pairs"),
        ("0:1 1:1", "expected the number of id:count pairs"),
        ("1 -1:1", "expected id:count"),
        ("1 1:-1", "expected id:count"),
        ("1 1:nan", "expected id:count"),
        ("1 2000000000:1", "word id 2,000,000,000 is past the limit of 50,000,000 words"),
        ("1 1:1e999", "count inf is past the limit"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "a").write_text(content)
    with pytest.raises(ValueError, match=message):
        read_ldac(tmp_path / "a")


@settings(max_examples=50, derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 10**9))), min_size=1))
def test_any_corpus_comes_back(tmp_path_factory, documents):
    expected = np.zeros((len(documents), 10))
    lines = []
    for row, entries in zip(expected, documents, strict=True):
        lines.append(" ".join([str(len(entries)), *(f"{word}:{n}" for word, n in entries)]))
        for word, n in entries:
            row[word] += n
    path = tmp_path_factory.getbasetemp() / "any.dat"
    path.write_text("\n".join(lines))
    np.testing.assert_array_equal(read_ldac(path, 10).toarray(), expected)
