"""What each cell of a log means."""

import json

import pytest

from census.inputs.logs.reader import read_log
from census.inputs.logs.settings import LogSettings
from frozen.errors import InputError
from frozen.firings import Assignment, LoggedRead, LogTally

ROW = {"time": "2026-07-03T14:05:09Z", "session": "s", "prompt": "p", "notes": ["a.md"]}
MOMENT = 1783087509000  # date -ud 2026-07-03T14:05:09Z +%s
HOUR = 3_600_000


def read_rows(*rows, timezone="UTC", skip_bad=False, **settings):
    data = "".join(json.dumps(row) + "\n" for row in rows).encode()
    return read_log(data, "log", LogSettings(**settings), timezone, skip_bad=skip_bad)


def read(*changes, **settings):
    return read_rows(*(ROW | change for change in changes), **settings)


def firing(change, **settings):
    (only,) = read(change, **settings).firings
    return only


@pytest.mark.parametrize(
    "time",
    [
        "2026-07-03 11:05:09-03:00",
        "2026-07-03T19:35:09+0530",
        "2026-07-03t14:05:09.000999999z",
        "2026-07-03 14:05:09 UTC",
        "2026/7/3 14:05:09",
        "20260703T140509Z",
        20260703140509,
        "3 Jul 2026 14:05:09",
        "03-Jul-26 14:05:09",
        "July 3rd, 2026 at 2:05:09\u202fPM",
        "3 de julio de 2026, 2:05:09 p. m.",
        "Fri, 03 Jul 2026 14:05:09 GMT",
        "Fri Jul  3 14:05:09 UTC 2026",
        "Fri Jul 03 2026 11:05:09 GMT-0300 (Argentina Standard Time)",
        1783087509,
        " 1783087509,0 ",
        1783087509000,
        1783087509000.0,
        "1783087509000999",
        1783087509000999999,
        46206.586909722,
    ],
)
def test_every_spelling_of_a_moment_gives_the_same_time(time):
    assert firing({"time": time}).time == MOMENT


@pytest.mark.parametrize(("fraction", "millis"), [("001", 1), ("123", 123), ("9994", 999), ("1239996", 124)])
def test_an_epoch_is_rounded_to_microseconds_and_then_floored(fraction, millis):
    text = f"1783087509.{fraction}"
    assert firing({"time": text}).time == firing({"time": float(text)}).time == MOMENT + millis


@pytest.mark.parametrize(
    ("time", "cause"),
    [
        *((day, "no time of day") for day in ("2026-07-03", "2026-07-03-03:00", "3 July 2026", 20260703, 46206)),
        *((junk, "not understood") for junk in ("14:05:09", "2026-02-30 10:00", "soon", 0, 12.5, True, [1], 10**30)),
        ("1.78309E+09", "rounded by a spreadsheet"),
        *((f"2026-07-03 14:05:09 {zone}", "abbreviation") for zone in ("CST", "CET+1")),
        *((part, "not understood") for part in ("3 Jul 14:05", "July 2026 14:05", "030726 14:05", "03/07 14:05 2026")),
        ("0001-01-01T00:00:00Z", "out of range"),
        (None, "no time"),
    ],
)
def test_a_value_that_is_no_moment_breaks_its_row(time, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read({}, {"time": time})


def test_an_ambiguous_date_stops_even_under_skip_bad_until_the_order_is_stated():
    with pytest.raises(InputError, match=r"line 1: .*'03/07/2026 14:05:09'.*log\.date_order"):
        read({"time": "03/07/2026 14:05:09"}, {}, skip_bad=True)
    assert firing({"time": "03/07/2026 14:05:09"}, date_order="dmy").time == MOMENT
    assert firing({"time": "7/3/26 2:05:09 PM"}, date_order="mdy").time == MOMENT


def test_one_date_can_settle_the_order_of_its_column():
    log = read({"time": "03.07.2026 14:05:09"}, {"time": "13.07.2026 14:05:09"})
    assert [one.time for one in log.firings] == [MOMENT, MOMENT + 240 * HOUR]
    assert "day first" in log.remarks[0]


@pytest.mark.parametrize(
    ("times", "order"),
    [(["13/07/2026 10:00", "07/13/2026 10:00"], None), (["26/07/03 10:00"], None), (["13/07/2026 10:00"], "mdy")],
)
def test_dates_that_fit_no_one_order_stop_the_reading(times, order):
    with pytest.raises(InputError, match=r"log\.date_order"):
        read(*({"time": time} for time in times), date_order=order)


def test_a_time_with_no_offset_is_in_the_protocols_timezone():
    log = read({"time": "2026-07-03 16:05:09"}, timezone="Europe/Madrid")
    assert log.firings[0].time == MOMENT
    assert "Europe/Madrid" in log.remarks[0]
    with pytest.raises(InputError, match="timezone 'Madrid' is unknown"):
        read({"time": "2026-07-03 16:05:09"}, timezone="Madrid")


@pytest.mark.parametrize(
    ("time", "earlier"), [("2026-10-25 02:30", 1792888200000), ("2026-03-29 02:30", 1774744200000)]
)
def test_a_local_time_in_a_clock_change_needs_the_key(time, earlier):
    with pytest.raises(InputError, match=rf"line 1: .*{time}.*log\.clock_change"):
        read({"time": time}, timezone="Europe/Madrid")
    assert firing({"time": time}, timezone="Europe/Madrid", clock_change="earlier").time == earlier
    assert firing({"time": time}, timezone="Europe/Madrid", clock_change="later").time == earlier + HOUR


@pytest.mark.parametrize(
    "notes",
    [
        [" a.md", "", "b.md", "a.md", None],
        [{"path": "a.md", "score": 1}, {"name": "b.md"}],
        '["a.md", "b.md"]',
        "['a.md', 'b.md']",
        "['a.md'\n 'b.md']",
        "('a.md', \"b.md\",)",
        'c("a.md", "b.md")',
        "{a.md,b.md}",
        "[a.md, b.md]",
        *(f"a.md{separator}b.md" for separator in (";", "; ", ",", ", ", "|", "\n", "\r\n", " ")),
    ],
)
def test_every_spelling_of_a_list_gives_the_same_notes(notes):
    assert firing({"notes": notes}).notes == ("a.md", "b.md")


@pytest.mark.parametrize(
    ("cell", "notes"),
    [
        ("my notes/a b.md", ("my notes/a b.md",)),
        ("minutes, May.md; b.md", ("minutes, May.md", "b.md")),
        ("[id]/a.md", ("[id]/a.md",)),
        (r"C:\notes\a.md", (r"C:\notes\a.md",)),
        (r"['C:\\notes\\a.md']", (r"C:\notes\a.md",)),
        ("deploy, review", ("deploy", "review")),
    ],
)
def test_a_name_may_hold_what_elsewhere_separates(cell, notes):
    assert firing({"notes": cell}).notes == notes


@pytest.mark.parametrize("cell", ["minutes, May.md", "a.md b.txt"])
def test_a_cell_that_may_be_one_name_or_two_needs_the_separator(cell):
    with pytest.raises(InputError, match=r"log\.notes_separator"):
        read({"notes": cell})
    assert firing({"notes": cell}, notes_separator=";").notes == (cell,)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"notes": '["a.md", "b'}, "not closed"),
        ({"notes": "['a.md', b]"}, "cannot be read"),
        ({"notes": r'["C:\notes\a.md"]'}, "backslash"),
        ({"notes": 3}, "not a list"),
        ({"notes": [["a.md"]]}, "not text"),
        ({"session": ""}, "no session"),
        ({"session": "NULL"}, "no session"),
        ({"session": "1.23457E+11"}, "rounded"),
        ({"session": 1.5e20}, "rounded"),
        ({"prompt": None}, "no prompt"),
        ({"prompt": {"text": "p"}}, "not text"),
        ({"note_hashes": ["x", "y"]}, "2 note_hashes for 1 notes"),
        ({"arm": "x", "arms": ["y"], "arm_seed": 1}, "not one of the arms"),
        ({"arm": "x", "arms": ["x"], "arm_seed": 1.5}, "whole number"),
    ],
)
def test_a_bad_value_breaks_its_row(change, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}.*--skip-bad"):
        read({}, change)


def test_rows_that_name_no_note_are_counted():
    log = read_rows(
        ROW, {"other": "rule"}, *(ROW | {"notes": none} for none in ([], "", None, "[]", "NA", float("nan")))
    )
    assert log.tally == LogTally(rows=8, firings=1, without_notes=7)
    with pytest.raises(InputError, match="no row names a note"):
        read({"notes": []})


def test_a_number_is_one_id_however_it_is_stored():
    assert len({firing({"id": value, "session": value}).id for value in (7, 7.0, "7", "7.0", " 7 ")}) == 1
    assert [firing({"id": value}).source_id for value in ("007", "12345e67", "1.10")] == ["007", "12345e67", "1.10"]


def test_a_json_prompt_stays_as_logged_but_for_accents_and_lone_surrogates():
    assert firing({"prompt": " a\r\n\u2028n\u0303 \ud83d "}).prompt == " a\r\n\u2028ñ \ufffd "


def test_a_missing_column_lists_those_found_and_names_the_key():
    row = {"When": ROW["time"], "session": "s", "prompt": "p", "notes": "a comment", "files": ["a.md"]}
    with pytest.raises(InputError, match=r"'When', 'session', 'prompt', 'notes', 'files'.*log\.time"):
        read_rows(row)
    (mapped,) = read_rows(row, time="when", notes="files").firings
    assert mapped == firing({})
    with pytest.raises(InputError, match=r"log\.id"):
        read({}, id="number")


def test_two_usual_names_that_disagree_need_the_key():
    with pytest.raises(InputError, match=r"log\.notes"):
        read({"notes": "a comment", "pointers": ["a.md"]})
    assert firing({"pointers": ["a.md"]}).notes == ("a.md",)


def test_doubts_are_remarked_on():
    log = read(*({"id": 1, "time": f"2026-07-03T14:0{minute}Z", "prompt": "p" * minute} for minute in range(10)))
    assert [remark.split()[1:4] for remark in log.remarks] == [
        ["1", "firing", "with"],
        ["9", "rows", "with"],
        ["no", "time", "has"],
    ]
    with pytest.raises(InputError, match="every prompt is empty"):
        read({"prompt": ""})


FSCARS = {"timestamp": ROW["time"], "session_id": "s", "scar_id": "x", "action": "injected", "notes": "a comment"}


def test_an_fscars_log_is_read_as_it_is():
    log = read_rows(
        FSCARS | {"trigger_match": "another rule"},
        FSCARS | {"trigger_match": "another rule", "recommended": []},
        FSCARS | {"trigger_match": "x" * 59, "recommended": ["a.md"], "event_id": "e"},
        FSCARS | {"trigger_match": "n\u0303" * 30, "recommended": ["b.md"], "action": "logged"},
    )
    assert log.tally == LogTally(rows=4, firings=2, without_notes=2)
    assert [(one.notes, one.source_id, one.cut, one.sent) for one in log.firings] == [
        (("a.md",), "e", False, True),
        (("b.md",), None, True, False),
    ]
    with pytest.raises(InputError, match="no row has `recommended`"):
        read_rows(FSCARS | {"trigger_match": "another rule"})


def test_a_file_of_reads_gives_reads_and_no_firings():
    log = read_rows({"timestamp": ROW["time"], "session_id": "s", "file_path": "c:/notes/a.md"})
    assert (log.reads, log.firings) == ([LoggedRead("s", MOMENT, "c:/notes/a.md")], [])


def test_the_hooks_own_fields_are_kept():
    arms = {"arms": ["names", "holdout"], "arm_seed": 0}
    shown = firing(
        {"notes": ["a", "a", "b"], "note_hashes": ["", "", "h"], "arm": "names", "added_characters": 9} | arms
    )
    assert (shown.note_hashes, shown.sent) == (("", "h"), True)
    assert shown.assignment == Assignment("names", ("names", "holdout"), 0, 9)
    held = firing({"arm": "holdout"})
    assert (held.sent, held.assignment) == (False, None)


def test_the_columns_of_log_groups_are_kept_however_they_are_spelt_and_change_no_id():
    teams = [" Sales ", 7.0, "7", True, "TRUE", "N/A"]
    changes = [{"Team Name": team, "session": f"s{at}"} for at, team in enumerate(teams)]
    log = read(*changes, groups=("team_name",))
    assert [firing.columns.get("team_name") for firing in log.firings] == ["Sales", "7", "7", "true", "true", None]
    assert [firing.id for firing in log.firings] == [firing.id for firing in read(*changes).firings]


def test_a_group_column_that_the_log_lacks_is_named():
    with pytest.raises(InputError, match=r"no column 'team', which log\.groups names"):
        read({}, groups=("team",))
