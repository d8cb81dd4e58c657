import csv
import gzip
import io
import json
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slda_fast._tables.readers import parquet
from slda_fast._tables.readers.table import open_table

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", 'Très bien, "really"; yes', "NA"],
    ["8", "two\nlines", "007"],
    ["9", "None", ""],
]
WANTED = ["text", "label"]


def as_csv(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def read(path, content=None, columns=WANTED, **options):
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return pd.concat(open_table(path, columns, **options).chunks())


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "content",
    [
        as_csv(),
        as_csv(delimiter=";"),
        as_csv(delimiter="\t"),
        as_csv(delimiter="|"),
        "\ufeff" + as_csv(quoting=csv.QUOTE_ALL),
        as_csv(lineterminator="\r\n"),
        as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
        as_csv().rstrip(),
        as_csv([[], HEADER, [], ROWS[0], ["", "", ""], ["  "], *ROWS[1:], []]),
        as_csv([["Reviews, March"], [], HEADER, *ROWS]),
        as_csv([["A title\nof two lines", "", ""], ["Text", "", ""], HEADER, *ROWS]),
        '"March" reviews; and, April, too\n' + as_csv(delimiter=";"),
        "sep=;\n" + as_csv(delimiter=";"),
        as_csv([["ID", " Text ", "LABEL"], *ROWS]),
        as_csv([HEADER, *([*row, ""] for row in ROWS)]),
        as_csv([HEADER, *ROWS[:2], ROWS[2][:2]]),
        as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert read(tmp_path / "a.csv", content).to_numpy().tolist() == ROWS


def test_every_format_gives_the_same_cells(tmp_path):
    records = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
    lines = "\n".join(map(json.dumps, records))
    pd.DataFrame(records, index=[5, 3, 9]).to_parquet(tmp_path / "a.parquet")
    notes = [["Exported today"]]
    workbook(tmp_path / "a.xlsx", notes=notes, data=[[], *([None, *r] for r in (HEADER, *ROWS))])
    for name, content in {
        "a.TSV.GZ": gzip.compress(as_csv(delimiter="\t").encode()),
        "a.jsonl": "\ufeff" + lines.replace("\n", "\r\n\r\n"),
        "a.jsonl.gz": gzip.compress(lines.encode()),
        "a.json": json.dumps(records, indent=2),
        "a.parquet": None,
        "a.xlsx": None,
    }.items():
        frame = read(tmp_path / name, content)
        assert (list(frame), frame.to_numpy().tolist()) == (HEADER, ROWS), name
        chunks = open_table(tmp_path / name, WANTED).chunks(2)
        assert [len(chunk) for chunk in chunks] == [2, 1]


def test_integers_beside_a_gap_stay_integers(tmp_path):
    big = 2**60 + 1
    content = f'{{"text": "a"}}\n{{"text": "b", "label": {big}}}\n{{"text": null, "label": 1}}'
    expected = [["a", ""], ["b", str(big)], ["", "1"]]
    assert read(tmp_path / "a.jsonl", content).to_numpy().tolist() == expected
    frame = pd.DataFrame({"text": ["a", "b", None], "label": pd.array([None, big, 1])})
    frame.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").to_numpy().tolist() == expected


def test_half_an_emoji_and_a_date(tmp_path):
    frame = read(tmp_path / "a.jsonl", r'{"text": "é \ud83d", "label": ["a"]}')
    assert frame.to_numpy().tolist() == [["é ?", '["a"]']]
    frame = read(workbook(tmp_path / "a.xlsx", data=[WANTED, [1984, date(2024, 1, 2)]]))
    assert frame.to_numpy().tolist() == [["1984", "2024-01-02"]]


def test_rows_are_numbered_as_a_spreadsheet_does(tmp_path):
    content = as_csv([["Title"], HEADER, ROWS[1], [], ROWS[0]])
    assert read(tmp_path / "a.csv", content).index.tolist() == [3, 5]


def test_one_column_keeps_its_commas_and_its_empty_texts(tmp_path):
    frame = read(tmp_path / "a.csv", 'text\ncall, text, or write\n""\n\n"a, b"\n', ["text"])
    assert frame["text"].tolist() == ["call, text, or write", "", "a, b"]


def test_a_title_that_is_the_only_wanted_name(tmp_path):
    frame = read(tmp_path / "a.csv", "Review\n\nid,review\n1,good\n", ["review"])
    assert frame.to_dict("list") == {"id": ["1"], "review": ["good"]}


def test_tab_separated_text_with_unescaped_quotes(tmp_path):
    rows = [['"Great" product', "a"], ['"never closed', "b"], ['a 5" disk', "c"]]
    content = "\n".join(map("\t".join, [WANTED, *rows]))
    assert read(tmp_path / "a.tsv", content).to_numpy().tolist() == rows


def test_a_very_long_cell(tmp_path):
    text = "word " * 50_000
    assert read(tmp_path / "a.csv", f"text,label\n{text},a")["text"].tolist() == [text]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_the_option(tmp_path, encoding):
    with pytest.raises(ValueError, match=r"not UTF-8 text.*--encoding"):
        read(tmp_path / "a.csv", as_csv().encode(encoding))
    assert read(tmp_path / "a.csv", encoding=encoding).to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.csv", "Title\nid;body;labels\n1;a;b\n2;c;d", "columns are: 'id', 'body', 'labels'"),
        ("a.csv", "text,labels\na,b", "Did you mean 'labels'"),
        ("a.csv", "Text,TEXT,label\na,b,c", "2 columns called 'text'"),
        ("a.csv", "text,label\na,b\nc, d,e", "line 3 has 3 cells and the header has 2"),
        ("a.csv", 'text,label\na,b\n"c,d\ne,f', "line 3 has a stray or unclosed double quote"),
        ("a.csv", 'text,label\n"a,b\n"c",d', "line 2 has a stray or unclosed double quote"),
        ("a.csv", "text,label\n\n", "no rows"),
        ("a.csv", "\n", "is empty"),
        ("a.csv.gz", as_csv(), "not valid gzip"),
        ("a.csv.gz", gzip.compress(as_csv().encode(), mtime=0)[:-12], "truncated"),
        ("a.jsonl", '{"text": "a", "label": 1}\n{"text": ', "line 2, is not JSON"),
        ("a.jsonl", '{"text": "a", "label": 1}\n7', "row 2: expected an object"),
        ("a.json", "[" * 100_000, "not JSON"),
        ("a.parquet", as_csv(), "Cannot read .* as Parquet"),
        ("a.xlsx", as_csv(), "Cannot read .* as a spreadsheet.*--format csv"),
        ("a.sav", as_csv(), "Cannot read .* as SPSS"),
        ("a.dta", as_csv(), "Cannot read .* as Stata"),
        ("a.numbers", "", "Save the table as"),
    ],
    ids=lambda value: str(value)[:20],  # every process must collect the same ids
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path / name, content)


@pytest.mark.parametrize("n_rows", [1, 2, 100])
@pytest.mark.parametrize(
    "fault, message",
    [
        ("c,d,e", "line 8 has 3 cells"),
        ('"c,d', "line 8 has a stray"),
        ('"c,d\ne,f\ng",h', "8 .* to 10"),
    ],
)
def test_a_fault_keeps_its_line_after_cells_of_several_lines(tmp_path, fault, message, n_rows):
    path = tmp_path / "a.csv"
    path.write_bytes(f'text,label\r\n"a\r\nb\rc",x\r\n\r\n"d\n",y\r\n{fault}\r\n'.encode())
    with pytest.raises(ValueError, match=message):
        list(open_table(path, WANTED).chunks(n_rows))


def test_json_lines_are_whole_and_nested_numbers_stay_numbers(tmp_path):
    line = '{"text": "a", "label": [1.5, {"x": 2.0}]}\n'
    assert read(tmp_path / "a.jsonl", line * 2)["label"][1] == '[1.5, {"x": 2.0}]'
    for broken in '{"text": "b\n", "label": 1}', '{"text": "b"}, {"text": "c"}':
        with pytest.raises(ValueError, match="line 2, is not JSON"):
            read(tmp_path / "a.jsonl", line + broken)


def test_two_sheets_with_the_columns_need_the_option(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[HEADER, ROWS[0]], June=[HEADER, ROWS[1]])
    with pytest.raises(ValueError, match=r"May, June.*--sheet"):
        read(path)
    assert read(path, sheet="june").to_numpy().tolist() == [ROWS[1]]


def test_files_that_expand_a_thousandfold(tmp_path):
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(tmp_path / "a.csv.gz", gzip.compress(b"text,label\n" + b"a" * 15_000_000))
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(tmp_path / "a.csv.gz", gzip.compress(b"a" * 1_000_000) * 1000)
    # Before the fault in line 2, unless gzip reads so far ahead that the ratio is not yet known.
    first = "|line 2 has 3 cells" * hasattr(gzip, "READ_BUFFER_SIZE")
    with pytest.raises(ValueError, match=f"limit of 250 times{first}"):
        read(tmp_path / "a.csv.gz", gzip.compress(b"text,label\na,b,c\n" * 100_000) * 100)
    path = workbook(tmp_path / "a.xlsx", data=[HEADER, *ROWS])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(15_000_000))
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(path)
    frame = pd.DataFrame({"text": ["a" * 15_000_000], "label": ["b"]})
    frame.to_parquet(tmp_path / "a.parquet", compression="zstd")
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(tmp_path / "a.parquet")


def nested(cells, shape):
    starts = np.arange(len(cells) + 1, dtype=np.int32)
    if shape == "struct":
        return pa.StructArray.from_arrays([starts[1:] // 10**6, cells], ["n", "word"])
    if shape == "map":
        return pa.MapArray.from_arrays(starts, pa.array(["key"] * len(cells)), cells)
    return pa.ListArray.from_arrays(starts, cells if shape == "list" else nested(cells, "struct"))


@pytest.mark.parametrize("shape", ["list", "struct", "map", "list of structs"])
def test_text_repeated_inside_a_nested_parquet_column(tmp_path, shape):
    def table_of(text):
        cells = pa.DictionaryArray.from_arrays(np.zeros(30_000, np.int32), [text])
        path = tmp_path / "a.parquet"
        table = pa.table({"text": nested(cells, shape), "label": cells.indices})
        pq.write_table(table, path, store_schema=False)
        return path

    assert "parcel" in str(read(table_of("parcel")))
    with pytest.raises(ValueError, match="limit of 250 times"):
        read(table_of("a" * 10_000))


def repeated_text(path, text, n_rows, first=()):
    numbers = np.r_[np.arange(1, len(first) + 1), np.zeros(n_rows, int)].astype(np.int32)
    column = pa.DictionaryArray.from_arrays(numbers, [text, *first])
    pq.write_table(pa.table({"text": column, "label": numbers}), path, store_schema=False)
    return path


@pytest.mark.parametrize("first", [(), ("a", "b")])
def test_a_parquet_dictionary_that_spells_out_to_gigabytes(tmp_path, first):
    with pytest.raises(ValueError, match=r"expand to 5,000,\d+,\d+, past the limit of 250 times"):
        open_table(repeated_text(tmp_path / "a.parquet", "a" * 100_000, 50_000, first), WANTED)


def test_parquet_runs_count_a_byte_for_each_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "HARMLESS_CELL_BYTES", 1_000_000)
    zeros = np.zeros(1_000_000, np.int32)
    pq.write_table(pa.table({"text": zeros, "label": zeros}), tmp_path / "a.parquet")
    with pytest.raises(ValueError, match="expand to 2,000,000, past the limit"):
        open_table(tmp_path / "a.parquet", WANTED)


def test_a_repetitive_parquet_table_of_modest_size_is_read(tmp_path):
    assert len(read(repeated_text(tmp_path / "a.parquet", "word " * 200, 20_000))) == 20_000


def test_a_workbook_that_understates_a_size(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[HEADER, *ROWS])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", bytes(15_000_000))
        archive.getinfo("xl/sharedStrings2.xml").file_size = 10
    with pytest.raises(ValueError, match=r"Bad CRC-32 for file .xl/sharedStrings2.xml"):
        read(path)


def test_a_distant_stray_cell_costs_one_row_and_one_column(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=[HEADER, *ROWS]))
    book.active["XFD1048576"] = "stray"
    book.save(tmp_path / "a.xlsx")
    frame = read(tmp_path / "a.xlsx")
    assert frame.to_numpy().tolist() == [*([*row, ""] for row in ROWS), ["", "", "", "stray"]]
    assert frame.index[-1] == 1_048_576


def test_a_stray_column_beside_many_rows_costs_one_column(tmp_path):
    book = openpyxl.Workbook()
    book.active["XFD1"] = "stray"
    for _ in range(7000):
        book.active.append(WANTED)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").shape == (6999, 3)
    assert read(tmp_path / "a.xlsx", columns=["1"]).columns.tolist() == ["1", "2", "16384"]


def test_excel_errors_are_blank_and_whole_numbers_have_no_point(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[WANTED, ["a", "#N/A"], [0, 1e16], [False, 2.5]])
    assert read(path).to_numpy().tolist() == [["a", ""], ["0", str(10**16)], ["False", "2.5"]]


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    rows=st.lists(st.lists(st.text(' ab,;|\t"\n\ré'), min_size=2, max_size=2), min_size=1),
    separator=st.sampled_from(",;\t|"),
    n_rows=st.integers(1, 4),
)
def test_any_cells_come_back_in_any_chunks(tmp_path_factory, rows, separator, n_rows):
    rows = [[str(i), *row] for i, row in enumerate(rows)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv([HEADER, *rows], delimiter=separator, lineterminator="\r\n").encode())
    assert pd.concat(open_table(path, WANTED).chunks(n_rows)).to_numpy().tolist() == rows
