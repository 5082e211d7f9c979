from datetime import datetime

import pytest

from census import InputError, Study
from census.protocol.conditions import AppliesWhen, RowFacts
from census.protocol.file import parse_protocol
from census.protocol.keys import Protocol
from frozen.times import to_millis

CLEAN = 'seed = 3\ntimezone = "Europe/Madrid"\n[windows]\n"año" = { from = 2026-03-01, to = 2026-03-29 }\n'


def design(text):
    return parse_protocol(text if isinstance(text, bytes) else text.encode(), "study.toml").design


def test_the_commented_file_states_the_defaults(tmp_path):
    assert Study(tmp_path).init()
    assert design((tmp_path / "study.toml").read_bytes()) == Protocol().design
    assert not Study(tmp_path).init()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("ñ", "n\u0303"),
        CLEAN.replace("2026-03-01", '"2026-03-01"') + "# a remark\n[judge]\nsample = 60",
    ],
)
def test_it_is_the_same_protocol_however_it_is_saved(saved):
    assert design(saved) == design(CLEAN)


@pytest.mark.parametrize(
    ("moment", "window"),
    [
        ("2026-02-28T22:59:59.999Z", None),
        ("2026-02-28T23:00:00Z", "año"),
        ("2026-03-29T21:59:59.999Z", "año"),
        ("2026-03-29T22:00:00Z", None),
    ],
)
def test_a_windows_days_are_local_and_both_included_across_a_clock_change(moment, window):
    assert design(CLEAN).window_of(to_millis(datetime.fromisoformat(moment))) == window


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\nsede = 1", "line 2: unknown key 'sede'. Did you mean 'seed'"),
        ("[judge]\nbatchsize = 1", "Did you mean 'batch_size'"),
        ("[windows]\nseed = 1", "'seed' goes at the top"),
        ("[join]\nseed = 1", "'seed' goes at the top"),
        ("horizon = 'turn'", r"goes under \[join\]"),
        ("[windows]\na = { form = 2026-01-01 }", "Did you mean 'from'"),
        ("[judge]\nbatch_size = 0", "line 2: judge.batch_size is not valid"),
        ("[join]\nhorizon = 'day'", "join.horizon"),
        ("[judge]\nmodel = '/home/me/model'", "is not a judge"),
        ("seed = ", "not valid TOML"),
        ("timezone = 'Mars'", "timezone 'Mars'"),
        ("[windows]\na = { to = 2026-01-02 }\nb = { from = 2026-01-02 }", "overlap"),
        ("[windows]\na = { from = 2026-01-02, to = 2026-01-01 }", "ends before"),
        ("[windows]\nall = {}", "cannot be called"),
        ("[windows]\na = { from = '03/04/2026' }", "Write a day as"),
        ("timezone = 'Europe/Madrid'\n[windows]\na = { from = 2026-10-25T02:30:00 }", "clock change"),
        ("[privacy]\npaths = ['(pay/*']", "not a regular expression"),
        ("[questions.q]\ntext = 'x'", "needs `text` and `answers`"),
        ("[questions.q]\ntext = 'x'\nanswers = ['a', 'b']\napplies_when = 'open(1)'", "applies_when"),
        ("[[claim]]\nestimate = 'relevent'\nabove = 0.5", "The nearest are: relevant"),
        ("[[claim]]\nestimate = 'relevant'\nabove = 50", "Write 50% as 0.5"),
        ("[[claim]]\nestimate = 'relevant'\nwindow = 'x'\nabove = 0.5", "window 'x'"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(text, said):
    with pytest.raises(InputError, match=said):
        design(text)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("human and opened", None), ("machine and opened", False), ("human or opened", True), ("not opened", None)],
)
def test_a_condition_on_an_unknown_fact_is_unknown_unless_the_rest_decides(text, wanted):
    assert AppliesWhen(text).holds(RowFacts(True, False, True, False, None, None, None)) is wanted
