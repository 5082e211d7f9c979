import json
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from census.hooks import fastjson
from census.hooks.client_settings import command_line
from frozen.arms import assign

SHA256_OF_ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_a_firing_is_logged_in_full_and_only_names_are_delivered(project):
    prompt = "Draft the invoice\u2028for Ñandú 🙂\n" + "x " * 500
    before = datetime.now(UTC).replace(microsecond=0)
    told = project.prompt(prompt)
    [row] = project.rows()
    assert before <= datetime.fromisoformat(row.pop("time")) <= datetime.now(UTC)
    assert row.pop("id")
    assert row == {
        "session": "s1",
        "prompt": prompt,
        "notes": [project.note("invoices.md")],
        "note_hashes": [SHA256_OF_ABC],
        "scores": [2.0],
        "privacy_paths": [],
        "arm": "names",
        "arms": ["names"],
        "arm_seed": 7,
        "added_characters": len(told),
    }
    assert told.split("\n")[1:] == [f"- {project.note('invoices.md')}"]


def test_each_version_of_a_note_is_kept_once(project):
    project.prompt("invoice")
    project.prompt("invoice")
    (project.notes / "invoices.md").write_bytes(b"new")
    project.prompt("invoice")
    assert sorted(path.read_bytes() for path in (project.data / "notes").iterdir()) == [b"abc", b"new"]
    assert [(project.data / "notes" / row["note_hashes"][0]).read_bytes() for row in project.rows()] == [
        b"abc",
        b"abc",
        b"new",
    ]


def test_a_sensitive_or_missing_note_is_named_but_not_copied(project):
    project.configure("[privacy]\npaths = ['/PRIVATE/']")
    project.prompt("deploy the payroll")
    [row] = project.rows()
    assert (row["notes"], row["note_hashes"]) == (
        [project.note("gone.md"), project.note("private/payroll.md")],
        ["", ""],
    )
    assert not (project.data / "notes").exists()


def test_machine_and_unmatched_prompts_are_counted_without_their_text(project):
    assert project.prompt("\n  <task-notification>invoice done") == project.prompt("good morning") == ""
    assert project.prompt("why does <task-notification> mention an invoice?")
    assert [(row["kind"], len(row)) for row in project.rows("activity.jsonl")] == [("machine", 3), ("unmatched", 3)]
    assert len(project.rows()) == 1


def test_half_an_emoji_is_logged_as_a_replacement_character(project):
    project.prompt("invoice \ud83d")
    assert project.rows()[0]["prompt"] == "invoice \ufffd"


def test_twenty_hooks_at_once_lose_and_tear_no_line(project):
    prompts = [f"invoice {n} " + "é" * 100_000 for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        runs = list(pool.map(lambda text: project.spawn(project.payload("UserPromptSubmit", prompt=text)), prompts))
    assert all(b"invoices.md" in run.stdout for run in runs)
    assert sorted(row["prompt"] for row in project.rows()) == sorted(prompts)
    assert len({row["id"] for row in project.rows()}) == 20
    assert project.markers() == {}


def test_a_torn_line_does_not_swallow_the_next(project):
    (project.data / "firings.jsonl").write_bytes(b'{"id":"cut sh')
    project.prompt("invoice")
    assert json.loads((project.data / "firings.jsonl").read_bytes().split(b"\n")[1])["prompt"] == "invoice"


def test_nothing_is_delivered_that_could_not_be_logged(project):
    (project.data / "firings.jsonl").mkdir()
    assert project.prompt("invoice") == ""
    assert list(project.markers()) == ["pointer"]


def test_a_huge_prompt_is_matched_at_its_ends_and_logged_whole(project):
    prompt = "log " * 1_000_000 + "payroll " + "log " * 1_000_000 + "now the invoice"
    project.prompt(prompt)
    assert [(row["notes"], row["prompt"] == prompt) for row in project.rows()] == [
        ([project.note("invoices.md")], True)
    ]


def test_the_prompt_path_loads_nothing_slow_or_outside_the_standard_library(project):
    def imported(*arguments):
        data = project.payload("UserPromptSubmit", prompt="invoice")
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *arguments], input=data, capture_output=True, check=True
        )
        return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.decode().splitlines()}

    bare, hook = imported("-E", "-c", "pass"), command_line(project.hook_data.root)[1:]
    assert imported(*hook) - bare - sys.stdlib_module_names - {"org"} == {"census", "frozen"}
    assert not (imported(*hook) - bare) & {"re", "json", "typing", "pathlib", "tomllib", "dataclasses"}
    assert len(project.rows()) == 2


def test_the_draw_is_the_documented_hash():
    # printf '7:arm:s1' | sha256sum
    draw = 0xDEEA1A054BDD7E4F3CB81BF5A4E1A8AD0A363843761ECA8BD43A0F14E54EAA3C
    assert assign(7, "s1", [str(n) for n in range(1009)]) == str(draw % 1009)


def test_arms_are_shared_evenly_and_a_session_keeps_its_own(project):
    arms = ["names", "content", "gate", "holdout"]
    assert all(900 < count < 1100 for count in Counter(assign(1, f"s{n}", arms) for n in range(4000)).values())
    project.configure(f"arms = {arms}\nseed = 3")
    for session in "abcdefgh" * 2:
        project.prompt("invoice", session)
    assert [row["arm"] for row in project.rows()] == [assign(3, session, arms) for session in "abcdefgh" * 2]


def test_holdout_is_logged_and_delivers_nothing(project):
    project.configure('arms = ["holdout"]')
    assert project.send("UserPromptSubmit", prompt="invoice") == {}
    assert [(row["note_hashes"], row["added_characters"]) for row in project.rows()] == [([SHA256_OF_ABC], 0)]


@pytest.mark.parametrize("letter", ["a", "🚆"])
def test_content_keeps_every_name_and_short_notes_whole_within_the_limit(project, letter):
    project.configure(
        f"arms = ['content']\n[rules.r]\nevent = 'UserPromptSubmit'\npattern = '.'\nmessage = '{'m' * 900}'"
    )
    (project.notes / "invoices.md").write_bytes(letter.encode() * 50_000)
    told = project.prompt("invoice the travel and deploy")
    assert 8990 <= len(told.encode("utf-16-le")) // 2 <= 9000
    assert all(f"- {project.note(name)}\n" in told for name in ("invoices.md", "travel.md", "gone.md"))
    assert "Book trains." in told
    assert told.count("Cut for length") == 1
    assert project.rows()[0]["added_characters"] == told.index("\n\nRule r: m")


@given(
    st.recursive(
        st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=8,
    )
)
def test_fast_json_agrees_with_the_standard_library(value):
    assert fastjson.dumps(value) == json.dumps(value, separators=(",", ":"))
    assert fastjson.loads(json.dumps([value, None, 1.5], indent=1, ensure_ascii=False)) == [value, None, 1.5]


def test_json_is_still_read_where_the_interpreters_scanner_wants_other_settings(monkeypatch):
    monkeypatch.delattr("census.hooks.fastjson._Dialect.strict")
    assert fastjson.loads('{"a": [1]}') == {"a": [1]}
