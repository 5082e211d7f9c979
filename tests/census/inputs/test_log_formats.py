"""The same three firings, saved in every way, must come back the same."""

import csv
import gzip
import io
import json
import subprocess
import sys
import unicodedata
import zipfile
from datetime import UTC, date, datetime

import openpyxl
import polars as pl
import pytest

from census.inputs.logs.reader import read_log
from census.inputs.logs.settings import LogSettings
from frozen.decoding import decode
from frozen.errors import InputError
from frozen.firings import Firing, LogTally, identify

HEADER = ["id", "time", "session", "prompt", "notes"]
ROWS = [
    [7, "2026-07-03T10:20:30.250Z", "s1", "¿Qué año?", ["compactación.md", "b.md"]],
    [8, "2026-07-03T10:21:30Z", "s1", 'See "B", row 3; thanks\nand more', ["a.md"]],
    [9, "2026-07-14T00:00:00Z", "s2", "plain", ["c.md"]],
]
TIMES = [1783074030250, 1783074090000, 1783987200000]
FIRINGS = identify(
    Firing(session, time, prompt, tuple(notes), source_id=str(number))
    for (number, _, session, prompt, notes), time in zip(ROWS, TIMES, strict=True)
)
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)
CELLS = [[*row[:4], ";".join(row[4])] for row in ROWS]
DATED = [[row[0], datetime.fromisoformat(row[1]).replace(tzinfo=None), *row[2:]] for row in CELLS]


def read(data, skip_bad=False, **settings):
    data = data.encode() if isinstance(data, str) else data
    return read_log(data, "log", LogSettings(**settings), "UTC", skip_bad=skip_bad)


def delimited(rows=(HEADER, *CELLS), **dialect):
    file = io.StringIO()
    csv.writer(file, lineterminator="\n", **dialect).writerows(rows)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def rezipped(data, old, new):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(file, "w") as target:
        assert any(old in source.read(name) for name in source.namelist())
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return file.getvalue()


def parquet():
    file = io.BytesIO()
    rows = [
        row | {"id": float(row["id"]), "time": datetime.fromisoformat(row["time"]).astimezone(UTC)} for row in OBJECTS
    ]
    pl.DataFrame(rows).write_parquet(file)
    return file.getvalue()


CSV = delimited()
SAVED = {
    "lines": LINES,
    "lines with CRLF and a mark": "\ufeff" + LINES.replace("\n", "\r\n"),
    "lines decomposed": unicodedata.normalize("NFD", LINES),
    "lines fenced and spaced": "```json\n// exported\n" + LINES.replace("}\n", "},\n  \n") + "```",
    "lines with other names": LINES.replace('"time"', '"TS"').replace('"session"', '"sessionId"'),
    "lines zipped in two parts": gzip.compress(LINES[:99].encode()) + gzip.compress(LINES[99:].encode()),
    "array": json.dumps(OBJECTS),
    "array indented": json.dumps(OBJECTS, indent=2),
    "array inside an object": json.dumps({"version": 1, "firings": OBJECTS}, indent=2),
    "objects as jq prints them": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "csv": CSV,
    "csv with CRLF inside cells": CSV.replace("\n", "\r\n"),
    "csv with CR": CSV.replace("\n", "\r"),
    "csv with semicolons": "sep=;\n" + delimited(delimiter=";"),
    "csv under a title": 'Firings, "July\n,,,,\nSession,all\n\n' + CSV + ",,,,\n \n",
    "csv with a spoken header": delimited([["Event ID", "Timestamp ", "Session ID", "PROMPT", "Pointers"], *CELLS]),
    "csv with an index and padding": delimited([["", *HEADER, ""], *([0, *row, ""] for row in CELLS)]),
    "csv with a separator after each row": delimited([HEADER, *([*row, ""] for row in CELLS)]),
    "csv with spaces": delimited(delimiter="\x1f", quoting=csv.QUOTE_ALL).replace("\x1f", ", "),
    "csv joined end to end": delimited([HEADER, CELLS[0], HEADER, *CELLS[1:]]),
    "csv with Python lists and floats": delimited([HEADER, *([float(row[0]), *row[1:]] for row in ROWS)]),
    "tsv": delimited(delimiter="\t"),
    "xlsx": workbook(log=[HEADER, *DATED]),
    "xlsx on a later sheet, under a title": workbook(
        about=[["time", "flies"]], log=[["Firings"], [], *([None, *row] for row in (HEADER, *DATED))]
    ),
    "xlsx that understates its size": rezipped(workbook(log=[HEADER, *DATED]), b'ref="A1:E4"', b'ref="A1:E2"'),
    "xlsx with an escaped CR": rezipped(workbook(log=[HEADER, *DATED]), b"thanks", b"thanks_x000D_"),
    "parquet": parquet(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_a_log_gives_the_same_firings(form):
    log = read(SAVED[form])
    assert log.firings == FIRINGS
    assert log.tally == LogTally(rows=3, firings=3)


@pytest.mark.parametrize("encoding", ["cp1252", "mac-roman", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("text", [LINES, CSV], ids=["lines", "csv"])
def test_another_encoding_is_refused_until_it_is_named(text, encoding):
    with pytest.raises(InputError, match=r"^log, line [12]: .*not valid UTF-8.*log\.encoding"):
        read(text.encode(encoding))
    stated = read(text.encode(encoding), encoding=encoding)
    assert (stated.firings, stated.remarks) == (FIRINGS, [])


def test_tsv_with_no_quoting_keeps_its_quotation_marks_and_its_rows():
    prompts = ['"Open', "middle", 'close"']
    text = "time\tsession\tprompt\tnotes\n" + "".join(f"1783074030\ts{p[1]}\t{p}\ta.md\n" for p in prompts)
    assert [firing.prompt for firing in read(text).firings] == prompts


@pytest.mark.parametrize(
    "tail",
    [b'{"id": 10, "prompt": "a } b', '{"prompt": "añ'.encode()[:-1], b'{"id": 10, "notes": ["a"], "more": {}'],
)
def test_a_torn_last_line_is_set_aside_with_a_remark(tail):
    log = read(LINES.encode() + tail)
    assert (log.firings, log.tally) == (FIRINGS, LogTally(rows=4, firings=3, torn=1))
    assert len(log.remarks) == 1 and "line, 4, is unfinished" in log.remarks[0]


@pytest.mark.parametrize("tail", ["10,2026-07", '10,2026-07-03T10:20:30Z,s1,"a, b'])
def test_a_torn_last_row_of_csv_is_set_aside(tail):
    assert read(CSV + tail).tally == LogTally(rows=4, firings=3, torn=1)


WHOLE = json.dumps(OBJECTS[2]).encode()


@pytest.mark.parametrize(
    ("data", "line", "cause"),
    [
        (LINES.encode() + b'{"id": 1\n', 4, "not valid JSON"),
        (LINES.encode() + WHOLE + WHOLE[:20], 4, "not valid JSON"),
        (b'd": "the start was cut off"}\n' + LINES.encode(), 1, "not valid JSON"),
        (LINES.encode() + b'//host/page", "notes": ["a.md"]}\n', 4, "not valid JSON"),
        (b"\0" * 40 + b"\n" + LINES.encode(), 1, "not valid JSON"),
        (LINES.encode() + b"[1]\n", 4, "not a JSON object"),
        (LINES.encode() + WHOLE.replace(b"plain", b"pl\xffin") + b"\n", 4, "not valid UTF-8"),
        (LINES.encode() + b'{"a":' + b"[" * 200 + b"]" * 200 + b"}\n", 4, "200 levels"),
        (LINES.encode() + b'{"a":' + b"[" * 100_000 + b"\n", 4, "200 levels"),
        (LINES.encode() + b'{"a":' + b"1" * 5000 + b"}\n", 4, "too long"),
        (CSV + "10,2026-07-03T10:20:30Z,s1,one, two,a.md\n", 6, "6 cells under a header of 5"),
        (CSV + "10,2026-07-03T10:20:30Z,s1,one, two,\n", 6, "6 cells under a header of 5"),
        (CSV + "10,2026-07-03T10:20:30Z,s1,a.md\n", 6, "4 of the header's 5"),
        (CSV + "10,2026-07-03T10:20:30Z,s1,#NAME?,a.md\n", 6, "spreadsheet error"),
        (CSV.replace("notes\n", 'notes\n6,2026-07-03T10:20:30Z,s1,"open,a.md\n'), 2, "quotation mark"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_broken_line_stops_the_reading_or_is_counted(data, line, cause):
    with pytest.raises(InputError, match=rf"^log, line {line}: .*{cause}.*--skip-bad"):
        read(data)
    log = read(data, skip_bad=True)
    assert (log.firings, log.tally) == (FIRINGS, LogTally(rows=4, firings=3, skipped=1))
    assert f"1 broken row skipped (line {line}" in log.remarks[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        ("\ufeff \r\n", "is empty"),
        (workbook(), "is empty"),
        ("[]", "it has no rows"),
        (delimited([HEADER]), "it has no rows"),
        (delimited([CELLS[0], HEADER, CELLS[2]]), "line 1: .* header comes after it"),
        (workbook(a=[DATED[0], HEADER, DATED[2]]), "row 1: .* header comes after it"),
        (delimited([[*HEADER, "Time"]]), "two columns are called 'Time'"),
        (json.dumps(OBJECTS, indent=1)[:-1], "never closed"),
        (json.dumps(OBJECTS, indent=1).replace('"s2"', "s2"), "line 24: it is not valid JSON"),
        (gzip.compress(LINES.encode())[:-9], "damaged gzip"),
        (SAVED["xlsx"][:-40], "not a readable xlsx"),
        (SAVED["parquet"][:-40], "not a readable Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as plain xlsx"),
        (workbook(a=[HEADER, *DATED], b=[HEADER]), "several sheets: 'a', 'b'.*log.sheet"),
        (workbook(a=[HEADER, [7, date(2026, 7, 3), "s", "p", "a.md"]]), "row 2: .* no time of day"),
        (workbook(a=[HEADER, DATED[0], [9, "7/14/2026 10:00", "s", "p", "a.md"]]), "row 2: .* swapped its day"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_sheet_can_be_named():
    data = workbook(old=[HEADER, DATED[0]], new=[HEADER, *DATED])
    assert read(data, sheet="New").firings == FIRINGS
    with pytest.raises(InputError, match="'old', 'new'"):
        read(data, sheet="other")


@pytest.mark.parametrize(
    ("limit", "form"),
    [
        ("UNPACKED_SIZE", "lines zipped in two parts"),
        ("UNPACKED_SIZE", "xlsx"),
        ("UNPACKED_SIZE", "parquet"),
        ("CELLS", "xlsx"),
        ("CELLS", "parquet"),
    ],
)
def test_a_file_that_unpacks_past_a_limit_is_refused(monkeypatch, limit, form):
    monkeypatch.setattr(f"census.inputs.logs.formats.{limit}", 10)
    with pytest.raises(InputError, match="more than the limit"):
        read(SAVED[form])


def test_a_long_line_is_read_up_to_the_limit(monkeypatch):
    long = "x" * 200_000
    assert read(CSV.replace("plain", long)).firings[2].prompt == long
    monkeypatch.setattr("census.inputs.logs.text_formats.LINE_LENGTH", len(long))
    with pytest.raises(InputError, match="line 3: it is longer than the limit"):
        read(LINES.replace("plain", long))


def test_json_lines_need_no_heavy_library():
    script = (
        "import sys; from census.inputs.logs.reader import *;"
        "read_log(sys.stdin.buffer.read(), 'log', LogSettings(), 'UTC');"
        "print({'polars', 'openpyxl', 'numpy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=LINES.encode(), capture_output=True, check=True)
    assert done.stdout.strip() == b"set()"


def test_text_that_cannot_be_decoded_names_the_line_or_the_key():
    with pytest.raises(InputError, match=r"study\.toml, line 2: .*Save the file as UTF-8"):
        decode("año\n".encode("utf-8-sig") + b"\xff\n", "study.toml")
    for encoding in ("klingon", "hex"):
        with pytest.raises(InputError, match=r"log\.encoding"):
            read(CSV, encoding=encoding)
