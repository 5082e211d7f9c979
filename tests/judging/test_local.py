"""These use the real 23 MB model, which is downloaded once."""

import os
import shutil

import pytest

from census import InputError, JudgeOptions
from judging.judges import local
from tests.support.claude import Chat
from tests.support.studies import amend, caveats, census, frozen_from, remote

NOTES = ("notes/database_backups.md", "notes/birthday_cakes.md")


@pytest.fixture
def study(tmp_path):
    chat = Chat().fire("Restore the database from a backup", *NOTES).fire("Sing me a sea shanty", *NOTES)
    return frozen_from(tmp_path, chat.fire("Restore the database from a backup", *NOTES).say())


def test_it_picks_the_note_on_the_subject_and_embeds_each_text_once(study, monkeypatch):
    embed, texts = local.Encoder.__call__, []
    monkeypatch.setattr(local.Encoder, "__call__", lambda encoder, text: texts.append(text) or embed(encoder, text))
    amend(study, "[judge]\nbatch_size = 1")
    study.judge(JudgeOptions("local"))
    assert [row.relevant_notes for row in study.export()] == [[NOTES[0]], [], [NOTES[0]]]
    assert len(texts) == len(set(texts))


def test_whatever_rests_on_it_is_marked_until_another_judge_replaces_it(study, server):
    results = study.run(options=JudgeOptions("local")).results
    assert {one.screening for one in results.estimates if one.basis == "judged"} == {True}
    assert {one.screening for one in results.estimates if one.basis == "counted"} == {False}
    assert results.agreement[0].remarks == ["deterministic"]
    assert all(row.screening for row in study.export())
    for name in (
        "tables/funnel.md",
        "tables/funnel.csv",
        "tables/funnel.tex",
        "macros.tex",
        "methods.md",
        "report.html",
    ):
        assert "screening" in (study.path / "reports" / name).read_text(encoding="utf-8")
    assert "screening" not in caveats(study.run(options=remote(server)).results)


def test_a_model_in_a_folder_is_published_by_its_hash_and_not_its_path(study, tmp_path):
    (folder := tmp_path / "private-folder").mkdir()
    for path in local._from_hub(local.DEFAULT_MODEL):
        shutil.copy(path, folder)
    amend(study, f"[judge]\nmodel = 'local:{folder}'")
    assert study.judge().judge.startswith("local:folder@")
    assert study.rejudge().verdicts == 3
    assert b"private-folder" not in (study.path / "ledger.jsonl").read_bytes()
    with pytest.raises(InputError, match="holds no sentence model"):
        study.judge(JudgeOptions(f"local:{tmp_path}"))


def test_no_way_to_download_gets_one_message_with_the_remedy(study, tmp_path):
    offline = os.environ | {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    done = census("judge", "--judge", "local", "--study", study.path, env=offline)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--judge local:FOLDER" in done.stderr
