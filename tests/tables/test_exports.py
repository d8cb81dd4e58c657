"""Files as other programs export them: no row is lost or invented."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slda_fast import read_table
from slda_fast._tables.cells import as_inert, without_guard
from slda_fast._tables.csv_output import write_csv
from slda_fast._tables.labelled import LabelledTable
from slda_fast._tables.readers import parquet
from slda_fast._tables.readers.table import Table, open_table
from slda_fast._text.inputs import as_strings

ROWS = [["late again, sadly", "bad"], ['a lovely 15" screen', "good"], ["so slow to come", "bad"]]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
CSV = FRAME.to_csv(index=False)
BODY = CSV.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    """Writes a file, and returns its texts with their labels. `remarks` are the last file's."""

    def read(content, name="a.csv", text="text", label="label", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = LabelledTable(path, text, label, **options)
        read.remarks = " ".join(table.remarks)
        return [list(row) for row in zip(table.rows.texts, table.rows.labels, strict=True)]

    return read


def unescaped(separator):
    rows = [[f"text {n}", "ab"[n % 2]] for n in range(100)]
    rows[10][0], rows[41][0] = '"Great, he said'.replace(separator, ""), 'it is 15"'
    return rows, "\n".join(map(separator.join, [["text", "label"], *rows]))


def test_a_quote_that_would_swallow_rows_of_a_tsv_needs_the_option(read):
    rows, content = unescaped("\t")
    with pytest.raises(ValueError, match=r"line 12 .* up to 43.*--quoting none"):
        read(content, "a.tsv")
    assert read(content, "a.tsv", quoting="none") == rows
    assert len(read(content, "a.tsv", quoting="standard")) == 69


def test_so_does_one_in_a_csv_unless_the_lines_are_prose(read):
    rows, content = unescaped(",")
    with pytest.raises(ValueError, match=r"line 12 .* up to 43.*--quoting none"):
        read(content)
    assert read(content, quoting="none") == rows
    assert len(read('text,label\n"Hi, you\nLate, again\nBye",bad\nFine,good\n')) == 2
    assert "line 2" in read.remarks


@pytest.mark.parametrize("separator", "\t,")
def test_a_cell_of_several_lines_is_no_suspect(read, separator):
    rows = [["Hello, you\nthanks", "bad"], ["one\ntwo\nthree", "good"]]
    assert read(pd.DataFrame(rows, columns=list(FRAME)).to_csv(sep=separator, index=False)) == rows
    assert "--quoting" not in read.remarks


QUALTRICS = 'text,label\nWhy?,How was it?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'


@pytest.mark.parametrize(
    ("content", "copies", "skipped"),
    [
        (QUALTRICS + BODY, 1, "2 rows (at 2, 3)"),
        ((QUALTRICS + BODY) * 2, 2, "5 rows (at 2, 3, 7, 8, 9)"),
        ("text,label\nOpen-Ended Response,Response\n" + BODY, 1, "1 row (at 2)"),
        (CSV * 2, 2, "1 row (at 5)"),
        (f'{CSV}\ufeff"text","label"\n{BODY}', 2, "1 row (at 5)"),
    ],
    ids=["qualtrics", "joined qualtrics", "surveymonkey", "joined", "joined with a mark"],
)
@pytest.mark.parametrize("stream", [False, True])
def test_more_header_rows_are_no_responses(read, monkeypatch, content, copies, skipped, stream):
    monkeypatch.setattr(Table.chunks, "__defaults__", (2,))
    assert read(content, stream=stream) == ROWS * copies
    assert f"Skipped {skipped}" in read.remarks


def test_a_suspected_header_row_is_named_with_the_option_that_skips_it(read):
    content = "text,label\nWhy?,How was it?\n" + BODY * 8
    assert len(read(content)) == 25
    assert "The first row, 2," in read.remarks and "--skip-rows 1" in read.remarks
    assert read(content, skip_rows=1) == ROWS * 8
    assert "--skip-rows" not in read.remarks
    with pytest.raises(ValueError, match=r"Row 2 has 'Stars\?'.*--skip-rows 1"):
        read("text,label\nWhy?,Stars?\n" + "a,1.5\nb,2\nc,3\n" * 5)


@pytest.mark.parametrize(
    ("top", "skipped"),
    [
        ("StartDate,ResponseId,text,label\nStart Date,Response ID,Why?,How was it?\n", "1 row"),
        ("Respondent ID,What for?,text,label\n,Price,Tell us,Overall\n", "1 row"),
        ("What for?,,text,label\nPrice,Other (please specify),Tell us,Overall\n", "1 row"),
        (
            "n,size,text,label\ncontinuous,continuous,string,discrete\n,ignore,meta,class\n",
            "2 rows",
        ),
        ("n,size,text,label\nc,c,s,bad good\n,,meta include=True,class\n", "2 rows"),
    ],
    ids=["qualtrics", "surveymonkey", "its other", "orange", "orange in short"],
)
def test_other_tools_rows_under_the_header(read, top, skipped):
    assert read(top + "".join(f"1,2,{line}\n" for line in BODY.splitlines())) == ROWS
    assert f"Skipped {skipped}" in read.remarks


def test_an_answer_that_looks_like_a_heading_is_a_response(read):
    assert len(read("why,text,label\nOther (please specify),late,bad\nPrice,kind,good\n")) == 2
    assert len(read("Price,Speed,text,label\nPrice,Speed,late,bad\n,Speed,kind,good\n")) == 2


def test_two_suspected_rows_are_named_beside_another_rare_class(read, tmp_path):
    content = "text,label\nWhy?,How was it?\nfree text,choice\n" + BODY * 20 + "odd,rare\n"
    read(content)
    assert "row 3 the only 'choice'" in read.remarks and "--skip-rows 2" in read.remarks
    with pytest.warns(UserWarning, match="--skip-rows 2"):
        read_table(tmp_path / "a.csv", label="label")


def zendesk(*texts):
    return [{"id": 7, "body": text, "html_body": "<p>x</p>", "via": {"to": "y"}} for text in texts]


@pytest.mark.parametrize(
    "comments",
    [
        zendesk("Late\nagain", "", "It's lost"),
        [{"role": "user", "content": "Late\nagain"}, {"role": "agent", "content": "It's lost"}],
        {"total": 2, "comments": zendesk("Late\nagain", "It's lost")},
        [{"body": {"content": [{"text": "Late\nagain"}, {"text": "It's lost"}]}}, {"body": None}],
    ],
    ids=["zendesk", "chat", "in an object", "jira"],
)
@pytest.mark.parametrize("form", ["json", "csv", "parquet"])
def test_a_list_of_comments_is_their_text(read, tmp_path, comments, form):
    frame, expected = pd.DataFrame({"text": [comments], "label": "a"}), "Late\nagain\nIt's lost"
    getattr(frame, f"to_{form}")(tmp_path / f"a.{form}")
    assert read(None, f"a.{form}") == [[expected, "a"]]
    assert read_table(tmp_path / f"a.{form}", text="text")["text"][0] == expected
    assert as_strings(frame["text"]) == [expected]


def test_other_json_stays_as_it_is_and_no_comment_is_no_text(read):
    texts = ['{"level": "error", "message": "full"}', '[{"id": 7}]', '[{"body": "cut', "[sic] late"]
    content = pd.DataFrame({"text": [*texts, "[]"], "label": "a"}).to_csv()
    assert read(content) == [[text, "a"] for text in texts]


def test_choices_between_semicolons_are_sets(read):
    content = "text,label\na,Price;Speed;\nb,Speed;Price;\nc,Staff;\n"
    assert [set(labels) for _, labels in read(content)] == [*[{"Price", "Speed"}] * 2, {"Staff"}]
    assert read("text,label\na,Price;Speed\nb,Speed\n")[0] == ["a", ("Price", "Speed")]
    assert read(content, task="classify")[0] == ["a", "Price;Speed;"]


@pytest.mark.parametrize("mark", "|,")
def test_other_separators_are_suggested_but_not_for_levels(read, mark):
    read(f'text,label\na,"Price{mark} Speed"\nb,Speed\n')
    assert f'--label-separator "{mark}"' in read.remarks
    assert (
        read(f'text,label\na,"Card;Lost{mark} or stolen"\nb,Card\nc,Loan;Late\n')[2][1]
        == "Loan;Late"
    )
    assert "--label-separator" not in read.remarks


@pytest.mark.parametrize("separator", ",\t;")
def test_columns_by_number_mean_no_header(read, separator):
    content = FRAME.assign(id=[2, 1, 3])[["id", "label", "text"]].to_csv(
        sep=separator, index=False, header=False
    )
    assert read(content, text="3", label="2") == ROWS
    assert "first row is read as data" in read.remarks
    with pytest.raises(ValueError, match="by number"):
        read(content)


def test_a_header_of_numbers_is_still_a_header(read):
    content = pd.DataFrame(ROWS, columns=[1, 2]).to_csv()
    assert read(content, text="1", label="2") == ROWS
    assert read(content, text="2", label="3", header=False, skip_rows=1) == ROWS


def test_a_sheet_with_no_header(read, tmp_path):
    FRAME.to_excel(tmp_path / "a.xlsx", header=False, index=False, startcol=1)
    assert read(None, "a.xlsx", text="2", label="3") == ROWS


def test_fasttext(read):
    content = "".join(f"__label__{label} {text}\n" for text, label in ROWS)
    assert read(content, "a.train") == read(content, "a.txt", text="2", label="1") == ROWS


def test_columns_of_one_name_are_joined(read):
    content = "Key,Comment,Comment,Comment,Status\nA,one,two,,open\nB,,,three,done\n"
    assert read(content, text="comment", label="Status") == [
        ["one\ntwo", "open"],
        ["three", "done"],
    ]
    assert "Joined the 3 columns" in read.remarks
    by_number = read(content, text="3", label="5", header=False, skip_rows=1)
    assert by_number == [["two", "open"]]


@pytest.mark.parametrize("separator", " \t,")
@pytest.mark.parametrize("quote", ['\\"', '""'])
def test_write_table_of_r(read, separator, quote):
    rows = [list(FRAME), *([f"row {n}", *row] for n, row in enumerate(ROWS))]
    lines = [separator.join('"' + c.replace('"', quote) + '"' for c in row) for row in rows]
    assert read("\n".join(lines), "a.txt") == ROWS


def test_an_unquoted_comma_in_every_row_is_not_taken_for_row_names(read):
    with pytest.raises(ValueError, match="line 2 has 3 cells"):
        read("text,label\nHello, late,bad\nThanks, lovely,good\n")


RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        *(json.loads(FRAME.to_json(orient=o)) for o in ("columns", "index", "split", "table")),
        FRAME.to_dict("list"),
        {"count": 3, "label": "March", "data": {"reviews": RECORDS}},
    ],
    ids=["columns", "index", "split", "table", "lists", "under a key"],
)
def test_json_in_any_layout(read, tmp_path, document, indent):
    assert read(json.dumps(document, indent=indent), "a.json") == ROWS
    assert read_table(tmp_path / "a.json")[list(FRAME)].to_numpy().tolist() == ROWS


def test_json_with_several_lists_or_one_record(read):
    assert read(json.dumps({"users": [{"id": 1}], "reviews": RECORDS}), "a.json") == ROWS
    with pytest.raises(ValueError, match="under 'train', 'test'"):
        read(json.dumps({"train": RECORDS, "test": RECORDS}), "a.json")
    assert read(json.dumps(RECORDS[0] | {"replies": RECORDS}), "a.jsonl") == ROWS[:1]


def test_a_nested_field_goes_by_its_path(read):
    lines = "\n".join(json.dumps({"fields": {"text": text}, "label": y}) for text, y in ROWS)
    assert read(lines, "a.jsonl", text="fields.text") == ROWS
    with pytest.raises(ValueError, match=r"whole path, such as 'fields\.text'"):
        read(lines, "a.jsonl")


def zipped(*members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return packed.getvalue()


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": lambda data: zipped(("a.csv", data), ("__MACOSX/._a.csv", "x")),
}


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compressed_files(read, ending):
    packed = COMPRESSORS[ending](CSV.encode("utf-8-sig"))
    assert read(packed, f"a.csv.{ending}") == ROWS
    for damaged in (packed[:-20], CSV):
        with pytest.raises(ValueError, match=r"truncated|not valid"):
            read(damaged, f"a.csv.{ending}")
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(COMPRESSORS[ending](bytes(11_000_000)), f"a.csv.{ending}")


def test_a_zip_file_goes_by_its_one_member(read):
    assert read(zipped(("export/a.json", FRAME.to_json())), "a.zip") == ROWS
    with pytest.raises(ValueError, match="holds 2 files"):
        read(zipped(("a.csv", CSV), ("b.csv", CSV)), "a.zip")


def test_standard_input(monkeypatch):
    def piped(content, **options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
        return read_table("-", text="text", **options).to_numpy().tolist()

    lines = FRAME.to_json(orient="records", lines=True)
    assert piped(CSV) == piped(lines, format="json") == ROWS
    with pytest.raises(ValueError, match=r"^standard input has no column.*--format json"):
        piped(lines)


def test_excels_escape_for_a_carriage_return(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (list(FRAME), ["delay_x000D_\nagain", "bad"], ["my_x005F_x1000_file", "good"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(None, "a.xlsx") == [["delay\r\nagain", "bad"], ["my_x1000_file", "good"]]


def test_parquet_cells_are_copied_as_they_are(tmp_path):
    path = tmp_path / "a.parquet"
    frame = FRAME.assign(size=pd.array([4.1, None, 2], "float32"))
    frame.set_axis(pd.RangeIndex(7, 10, name="id")).to_parquet(path)
    cells = pd.concat(open_table(path, ["id"]).chunks(2))
    assert cells[["id", "size"]].to_numpy().tolist() == [["7", "4.1"], ["8", ""], ["9", "2.0"]]
    dates = pa.table({"until": [datetime(9999, 12, 31), datetime(2024, 1, 2, 3, 4, 5)]})
    pq.write_table(dates, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(path)["until"].tolist() == ["9999-12-31", "2024-01-02 03:04:05"]


@pytest.mark.filterwarnings("ignore:Skipped", "ignore:.*stays text")
@pytest.mark.parametrize("n_rows", [2, 100])
@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}, {"text": "7", "label": "tiny"}])
def test_parquet_numbers_are_read_as_their_text_would_be(tmp_path, monkeypatch, n_rows, options):
    monkeypatch.setattr(parquet, "_TYPED_ROWS", n_rows)
    columns = {
        "7": pa.array([1, -2, 7, 4], pa.int8()),
        "gap": [1, 2, 3, None],
        "card": [1, 2, 3, -(2**63)],
        "unsigned": pa.array([1, 2, 3, 10**15 - 1], pa.uint64()),
        "tiny": [1e-7, 1.234, -0.0, 1 / 3],
        "whole": [None, None, 1.0, 2.0],
        "huge": [1.0, 2.5, 1e15, 1e300],
        "endless": [1.0, 2.0, 3.0, np.inf],
        "blank": [np.nan] * 4,
        "name": ["a", None, "a", "a"],
    }
    repeats_header = {"7": [1, 7, 2], "0.5": [np.nan, 0.5, 1.5]}
    for table, n_kept in (columns, 4), (repeats_header | {"tiny": ["a", "tiny", "b"]}, 2):
        pq.write_table(pa.table(table), tmp_path / "a.parquet")
        found = read_table(tmp_path / "a.parquet", **options)
        assert len(found) == n_kept
        # The files of a folder are read as text.
        pd.testing.assert_frame_equal(found, read_table(tmp_path, **options), check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "gb18030"])
def test_a_byte_order_mark_in_any_encoding(read, encoding):
    assert read(f"\ufeff{CSV}".encode(encoding), encoding=encoding) == ROWS


@given(st.text("'+-=@ \ta1"))
def test_the_guard_against_formulas_can_be_undone(cell):
    assert without_guard(as_inert(cell)) == cell


def test_a_code_fence_is_no_row(tmp_path):
    (tmp_path / "a.csv").write_text(f"```csv\n{CSV}```\n")
    assert read_table(tmp_path / "a.csv").to_numpy().tolist() == ROWS


def test_a_spreadsheets_errors_are_no_number_as_in_excel(read):
    content = "text,label\na,1.5\nb,#DIV/0!\nc,#VALUE!\nd,2\ne,3\n"
    assert [label for _, label in read(content) if label == label] == [1.5, 2, 3]


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_a_table_is_written_as_pandas_writes_it(ending, tmp_path):
    texts = ["plain", 'a "b"', "a,b", "a\tb", "a\rb\n", "", "=1+1", " @x", "'-a", "-5", 'é"😀', "_"]
    n = len(texts)
    frame = pd.DataFrame(
        {
            "=text": pd.Series(texts, dtype=object),
            "typed": pd.Series([*texts[1:], None], dtype="string"),
            "a,b": [None, np.nan, 1.5, ("x", "y"), *texts[4:]],
            "float": [np.nan, 1e-7, -1e22, np.inf, *np.arange(n - 4) / 3],
            "whole": pd.array([None, *range(-1, n - 2)], "Int64"),
            "flag": np.arange(n) > 3,
            "day": pd.to_datetime([None, *["2024-02-29"] * (n - 1)]),
        }
    )
    for table in (frame, frame[["=text"]], frame[:0]):
        write_csv(path := tmp_path / f"out.{ending}", [table[:5], table[5:]])
        guarded = table.astype(object).mask(table.isna()).map(as_inert).astype(table.dtypes)
        expected = guarded.rename(columns=as_inert).to_csv(
            sep="\t" if ending == "tsv" else ",", index=False, lineterminator="\r\n"
        )
        assert path.read_bytes().decode("utf-8-sig") == expected
