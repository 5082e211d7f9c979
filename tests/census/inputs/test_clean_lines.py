"""The shortcut for clean JSON Lines must never differ from the general reader."""

import json

import pytest

from census.inputs.logs.clean_lines import clean_firings
from census.inputs.logs.reader import read_log
from census.inputs.logs.settings import LogSettings
from frozen.errors import InputError
from frozen.firings import Firing

ROW = {
    "id": "event-1",
    "ts": "2026-07-03T11:05:09.250-03:00",
    "session": "s",
    "prompt": " n\u0303",
    "notes": ["a", "b"],
}
CHANGES = {
    "id": ["7.0", " event-2", "", "null", "two\nlines", "1.2E+11", 7, None],
    "ts": [
        *("2026-07-03T14:05:09Z", "2026-07-03T14:05:09", "2026-07-03", "2026-13-03T14:05:09Z", "03/07/2026 10:00"),
        *(1783087509.123, 1783087509123, 46206.5, 0, True, None),
    ],
    "session": ["7.0", " s", "", "NA", "n\u0303", 7],
    "prompt": ["", "\ud83d", None, 5],
    "notes": [[], [""], ["a", "a"], [" a"], ["n\u0303"], ["a\nb"], "a;b", None],
    "pointers": [["c"]],
    "arm": ["holdout"],
    "trigger_match": ["x" * 60],
    "other": [1, {"a": [{}]}],
}


def outcome(data):
    try:
        return read_log(data, "log", LogSettings(), "Europe/Madrid")
    except InputError as error:
        return str(error)


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("time", [ROW["ts"], 1783087509.25])
def test_a_clean_log_takes_the_shortcut(time):
    assert clean_firings(lines(ROW | {"ts": time, "other": [1]}), LogSettings()) == [
        Firing("s", 1783087509250, " ñ", ("a", "b"), source_id="event-1")
    ]


@pytest.mark.parametrize("key", CHANGES)
def test_the_shortcut_agrees_with_the_general_reader(key):
    for value in CHANGES[key]:
        changed = ROW | {key: value}
        for data in (lines(changed), lines(ROW, changed), lines(changed, ROW)):
            # A leading space changes no row, and closes the shortcut.
            assert outcome(data) == outcome(b" " + data)
