import hashlib
import json

import pytest

from frozen import ledger
from frozen.errors import NewerFormat, Stopped
from frozen.files import Journal
from frozen.firings import Firing, identify
from frozen.plain import defuse, markdown, printable
from frozen.store import Store


@pytest.fixture
def store(tmp_path):
    made = Store(tmp_path)
    with made.writing():
        for number in range(3):
            made.commit("join", files={"joins/a": b"%d" % number})
    return made


def test_an_entrys_hash_is_that_of_its_line_without_the_hash(store):
    lines = (store.root / "ledger.jsonl").read_text().splitlines()
    first = json.loads(lines[0])
    assert hashlib.sha256(lines[0].replace(f',"hash":"{first["hash"]}"', "").encode()).hexdigest() == first["hash"]
    assert json.loads(lines[1])["previous"] == first["hash"]


def test_every_flipped_bit_of_the_ledger_is_noticed(store):
    data = (store.root / "ledger.jsonl").read_bytes()
    for at in range(len(data)):
        with pytest.raises(ledger.BrokenChain):
            ledger.parse(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


def test_an_entry_taken_out_breaks_the_chain(store):
    lines = (store.root / "ledger.jsonl").read_bytes().splitlines(keepends=True)
    with pytest.raises(ledger.BrokenChain, match="line 2"):
        ledger.parse(lines[0] + lines[2])


def test_a_newer_format_is_refused_by_name():
    with pytest.raises(NewerFormat, match=r"ledger.jsonl, line 1, is in format 4"):
        ledger.parse(ledger.line_of(ledger.Entry(4, "", "9.0", "a step of the future", "")))


def test_a_changed_file_is_never_read(store):
    (store.root / "joins/a").write_bytes(b"9")
    with pytest.raises(Stopped, match="joins/a is changed"):
        store.read("joins/a")


def test_files_staged_with_no_entry_are_discarded(store):
    with pytest.raises(RuntimeError), store.writing():
        store.stage("joins/a", [b"never recorded"])
        raise RuntimeError
    assert store.read("joins/a") == b"2"
    assert not (store.root / ".staging").exists()


def test_a_second_writer_is_turned_away(store):
    with store.writing(), pytest.raises(Stopped, match="Another census command"), Store(store.root).writing():
        pass


def test_a_journal_drops_a_torn_last_line_before_it_appends(tmp_path):
    (tmp_path / "j").write_bytes(b'{"a":1}\n{"a"')
    with Journal(tmp_path / "j") as journal:
        journal.append({"a": 2})
    assert (tmp_path / "j").read_bytes() == b'{"a":1}\n{"a":2}\n'


def test_a_rows_id_is_the_documented_hash_and_ignores_the_prompt():
    wanted = hashlib.sha256(b'["s",5,["a.md"],"7",0]').hexdigest()[:32]
    assert [identify([Firing("s", 5, text, ("a.md",), source_id="7")])[0].id for text in "xy"] == [wanted, wanted]


def test_exact_ties_get_the_same_ids_in_any_order():
    ties = [Firing("s", 5, text, ("a.md",)) for text in "xyx"]
    assert len({one.id for one in identify(ties)}) == 3
    assert identify(ties) == identify(ties[1:] + ties[:1])


def test_text_stays_text():
    assert printable("a\x1b[2Jb\u202e") == r"a\x1b[2Jb\u202e"
    assert markdown("a|b <i> [x](y) _z_ snake_case") == r"a\|b \<i\> \[x\](y) \_z\_ snake_case"
    assert [defuse(text) for text in ("=1", " +1", "@a", "a=1")] == ["'=1", "' +1", "'@a", "a=1"]


def test_a_ledger_that_names_a_file_outside_the_study_is_refused():
    with pytest.raises(ledger.BrokenChain, match="outside the study"):
        ledger.parse(ledger.line_of(ledger.Entry(1, "", "1.0", "report", "", removed=("../precious",))))
