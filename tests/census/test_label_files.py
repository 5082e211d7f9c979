import csv
import io

import openpyxl
import pytest

from census.inputs.label_files import LabelRow, read_labels, write_sheet, write_workbook, yes_or_no
from frozen.errors import InputError


def test_a_sheet_is_read_as_a_spreadsheet_saved_it():
    text = 'My labels;;\r\n;;\r\nTicket;Relevant ;Relevant notes\r\n7,0; SÍ ;"a.md; b.md"\r\nk2;;\r\nk3;1.0\r\n'
    expected = [LabelRow(4, "7", "sí", ("a.md", "b.md")), LabelRow(5, "k2", "", None), LabelRow(6, "k3", "1", None)]
    assert read_labels(text.encode("utf-8-sig"), "labels") == expected
    for encoding in ("utf-16", "cp1252"):
        with pytest.raises(InputError, match="save the file as UTF-8"):
            read_labels(text.encode(encoding), "labels")


def test_a_workbooks_numbers_and_booleans_become_text():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "label"], [1, True], [2.0, False], [3, 1.0], [4, 0], [5, None]):
        book.active.append(row)
    book.save(file)
    labels = read_labels(file.getvalue(), "labels")
    assert {row.key: row.answer for row in labels} == {"1": "true", "2": "false", "3": "1", "4": "0", "5": ""}


def test_a_pass_made_elsewhere_may_be_json():
    data = b'{"id": 7, "relevant": true, "relevant_notes": ["a.md"]}\n{"id": "x", "relevant": null}\n'
    assert read_labels(data, "labels") == [LabelRow(1, "7", "true", ("a.md",)), LabelRow(2, "x", "", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\n7,yes\n7.0,no\n", "line 3: the id '7' is on line 2 too"),
        ("id,label\n7,yes\n,no\n", "line 3: it has no id"),
        ("id,label\n7,yes,no\n", "line 2: it has 3 cells"),
        ("id,prompt,label\n7,p,yes\n8,yes", "line 3: it has 2 of"),
        ("id,label\n1.2E+45,yes\n", "line 2: .* rounded"),
        ("id,label\n7,#REF!\n", "line 2: .* spreadsheet error"),
        ("id,verdict\n7,yes\n", "no column called 'relevant'.* 'id', 'verdict'"),
        ("a1,no\nid,label\nk2,yes\n", "line 1: .* header comes after it"),
        ("id,label\n", "has no rows"),
    ],
)
def test_a_bad_file_gives_no_labels(text, message):
    with pytest.raises(InputError, match=message):
        read_labels(text.encode(), "labels")


@pytest.mark.parametrize(
    ("answers", "meaning"),
    [
        (["yes", "Y", "sí", "si", "1", "TRUE", "verdadero", "wahr", "vrai", "ИСТИНА", "doğru"], True),
        (["no", "N", "não", "0", "false", "falso", "falsch", "faux", "ЛОЖЬ", "FAŁSZ", "YANLIŞ"], False),
        (["", "?", "unsure", "2", "x", "yes no", "ye"], None),
    ],
)
def test_yes_and_no_are_known_in_the_common_languages(answers, meaning):
    assert [yes_or_no(answer) for answer in answers] == [meaning] * len(answers)


HEADER = ["id", "prompt", "relevant", "relevant_notes"]
ROWS = [
    ["-k1", "=1+1", "yes", "@a.md;b.md"],
    ["12e45", 'año, "b"\n\x00\x1b\ud800', "", ""],
    ["'k", "🙂" * 20_000, "no", ""],
]
WRITTEN = {"csv": write_sheet(HEADER, ROWS), "xlsx": write_workbook({"labels": [HEADER, *ROWS]})}


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_written_sheet_reads_back(kind):
    labels = read_labels(WRITTEN[kind], "labels")
    assert [(row.key, row.answer, row.notes) for row in labels] == [
        ("-k1", "yes", ("@a.md", "b.md")),
        ("12e45", "", None),
        ("'k", "no", None),
    ]


def test_csv_is_marked_as_utf8_and_holds_no_formula():
    data = WRITTEN["csv"]
    assert data.startswith(b"\xef\xbb\xbf")
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))[1] == ["'-k1", "'=1+1", "yes", "'@a.md;b.md"]


def test_xlsx_cells_are_wrapped_text_that_excel_can_hold():
    sheet = openpyxl.load_workbook(io.BytesIO(WRITTEN["xlsx"])).active
    assert (sheet["B2"].value, sheet["B2"].data_type) == ("'=1+1", "s")
    assert sheet["B3"].value == 'año, "b"\n\ufffd\ufffd\ufffd'
    assert sheet["B4"].value == "🙂" * 16_381 + " […]"
    assert sheet["B4"].alignment.wrap_text and sheet.column_dimensions["B"].width == 80
