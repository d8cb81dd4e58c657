"""The kernels that read cells, beside the standard library."""

import csv
import io
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from slda_fast._kernels.tokenizer import delimited_rows, plain_numbers


@settings(max_examples=500)
@given(st.text('"",, a\'é😀\n\r', max_size=20), st.booleans(), st.booleans())
def test_rows_and_faults_are_those_of_the_csv_module(text, has_quotes, is_padded):
    lines, rows, ends, error = list(io.StringIO(text, newline="")), [], [0], None
    quoting = csv.QUOTE_MINIMAL if has_quotes else csv.QUOTE_NONE
    reader = csv.reader(lines, quoting=quoting, skipinitialspace=is_padded, strict=True)
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error as raised:
        error = str(raised)
    cells, odd, n_lines, fault = delimited_rows(iter(lines), 99, 2, ord(","), has_quotes, is_padded)
    assert cells == [cell for row in rows for cell in [*row, "", ""][:2]]
    assert (n_lines, fault) == (ends[-1], error)
    for place, row in enumerate(rows):
        n_own = ends[place + 1] - ends[place]
        is_guarded = any(cell.startswith("'") for cell in row)
        if len(row) != 2 or n_own > 1 or is_guarded or not "".join(row).strip():
            assert (place, ends[place], n_own, row) in odd


@settings(max_examples=500)
@given(st.text("0012.-e ", max_size=5) | st.floats().map(str) | st.decimals().map(str))
def test_plain_numbers_are_exact_and_are_never_codes(cell):
    is_plain = re.fullmatch(r"-?(\d+\.?\d*|\.\d+)|", cell) and abs(float(cell or 0)) < 1e15
    if is_plain and not re.search(r"^0\d|\.\d*[1-9]0+$", cell):
        values, has_point = plain_numbers(["7", cell])
        np.testing.assert_array_equal(values, [7, float(cell or "nan")])
        assert has_point == ("." in cell)
    else:
        assert plain_numbers(["7", cell]) is None
