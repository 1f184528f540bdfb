import csv
import io

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from skewgrade.core import tables
from skewgrade.core.errors import SkewgradeError

ROWS = [("id", "name"), ("007", "Zoë, É; Ü")]


def cells(path):
    return [row.cells for sheet in tables.read(path) for row in sheet.rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_text(tmp_path, encoding, delimiter):
    with (tmp_path / "list").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(ROWS)
    assert cells(tmp_path / "list") == ROWS


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("windows-1252", "Zoë"), ("windows-1250", "Dvořák"), ("windows-1251", "Иван")],
)
def test_text_that_is_not_unicode_is_read_only_as_told(tmp_path, encoding, name):
    (tmp_path / "list").write_text(f"id,name\n1,{name}\n", encoding)
    with pytest.raises(SkewgradeError, match=rf"(?s)not in Unicode \(line 2.*{encoding}: '{name}'"):
        tables.read(tmp_path / "list")
    assert tables.read(tmp_path / "list", encoding)[0].rows[1].cells == ("1", name)
    with pytest.raises(SkewgradeError, match="no encoding 'latin-99'"):
        tables.read(tmp_path / "list", "latin-99")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(tmp_path):
    (tmp_path / "a.csv").write_text('Spring, group 2\n\n;;\nid; name;\n="007";"a\nb" ;\n8;c;\n')
    rows = tables.read(tmp_path / "a.csv")[0].rows
    assert [(row.number, row.cells) for row in rows[1:]] == [
        (4, ("id", "name")),
        (5, ("007", "a\nb")),
        (6, ("8", "c")),
    ]


def test_a_workbook_gives_numbers_as_it_shows_them(tmp_path):
    book = openpyxl.Workbook()
    book.active.append([7, 123456789012.0, "007", 1.5])
    book.active["A1"].number_format = "0000"
    hidden = book.create_sheet()
    hidden.append(["old"])
    hidden.sheet_state = "hidden"
    book.save(tmp_path / "named.csv")
    assert cells(tmp_path / "named.csv") == [("0007", "123456789012", "007", "1.5")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b"PK\3\4 cut short", "damaged"),
        (b"<html><table>", "not a table"),
        (b'id,name\n1,"open\n2,b\n', "row 2: a quotation mark"),
        (b"1\n" * 100_001, "over 100,000 rows"),
        (b"1" * (20 * 2**20 + 1), "over 20 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, content, cause):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(SkewgradeError, match=cause):
        tables.read(tmp_path / "a")


words = st.text('ab0é,;" \n', max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(words, words, words), max_size=6), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path, rows, delimiter):
    rows, text = [("id", "name", "email"), *rows], io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    (tmp_path / "a").write_bytes(text.getvalue().encode())
    assert cells(tmp_path / "a") == rows
