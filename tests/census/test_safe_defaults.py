"""Under default settings nothing private leaves, nothing is paid for twice, and no file is lost."""

import gzip
import os
import shutil
import zipfile
from datetime import timedelta

import pytest

from census import InputError, Study
from census.listener import Listener
from census.population import privacy
from census.steps.own_files import make_room, own_version
from tests.support.catalogues import Told
from tests.support.claude import START, Chat, write_lines
from tests.support.studies import census, contents, frozen_from, remote


def prompts_sent(server):
    prompts = sorted({row["prompt"] for row in server.rows})
    server.requests.clear()
    return prompts


@pytest.fixture
def projects(tmp_path):
    for name in ("shop", "nda", "blog"):
        Told(name, cwd=f"/home/u/{name}").ask(name).say().save(tmp_path / "t")
    return tmp_path / "t"


def test_only_the_last_chosen_projects_are_sent_until_the_choice_is_changed(tmp_path, projects, server):
    (study := Study(tmp_path / "study")).freeze(transcripts=projects)
    ran = study.run(project="/home/u/shop", options=remote(server))
    assert (prompts_sent(server), ran.judged[0].why_withheld) == (["shop"], {privacy.OTHER_PROJECT: 2})
    Told("later", 1, cwd="/home/u/nda").ask("later").say().save(projects)
    (study.path / ".last-freeze.json").unlink()
    study.run(transcripts=projects)
    study.run()
    assert (prompts_sent(server), len(study.export())) == ([], 3)
    study.run(project=["/home/u/shop", "/home/u/blog"])
    assert prompts_sent(server) == ["blog"]
    study.run(project="all")
    assert (prompts_sent(server), study.verify().ok) == (["later", "nda"], True)


def test_a_study_without_the_file_of_choices_keeps_to_the_project_of_its_last_freeze(tmp_path, projects, server):
    (study := Study(tmp_path / "study")).freeze(transcripts=projects, project="/home/u/shop")
    (study.path / "choices.json").unlink()
    study.run(transcripts=projects, options=remote(server))
    assert prompts_sent(server) == ["shop"]


def test_evidence_and_notes_stay_until_they_are_taken_back(tmp_path):
    (tmp_path / "CLAUDE.md").write_text("Never push.")
    study, held = Study(tmp_path / "study"), []
    on, off = {"evidence": True, "notes": tmp_path / "CLAUDE.md"}, {"evidence": False, "notes": "none"}
    for day, flags in enumerate((on, {}, off, {})):
        Told(f"s{day}", day).ask("go").shell("make").say().save(tmp_path / "t")
        frozen = study.freeze(transcripts=tmp_path / "t", **flags)
        held.append((frozen.summary.evidence, len(study.state().population.snapshots[-1].supplied())))
    assert held == [(1, 1), (2, 1), (0, 0), (0, 0)]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_an_open_study_is_shut_to_other_users_by_the_next_command(judged):
    judged.report()
    for path in (judged.path, *judged.path.iterdir()):
        path.chmod(0o755)
    judged.report()
    open_to_others = {path.name for path in judged.path.iterdir() if path.stat().st_mode & 0o077}
    assert open_to_others <= {"ledger.jsonl", ".gitignore", ".gitattributes", ".lock"}


def test_a_folder_with_reports_of_its_own_is_not_made_a_study(tmp_path, projects):
    mine = write_lines(tmp_path / "project/reports/report.html", ["mine"])
    with pytest.raises(InputError, match="a folder of its own"):
        Study(tmp_path / "project").freeze(transcripts=projects)
    assert list(contents(tmp_path / "project")) == [mine]


def test_no_output_replaces_a_file_of_the_study_or_one_that_it_reads(tmp_path):
    study = frozen_from(tmp_path, Chat().fire("go", "a.md").say())
    study.report()
    (tmp_path / "link").symlink_to(study.path)
    before = contents(tmp_path)
    own = ("ledger.jsonl", "study.toml", "frozen/snapshot-1/new.jsonl", "reports/results.json", "reports/paper.tex")
    for name in ("log.jsonl", "transcripts/s.jsonl", "link/ledger.jsonl", *(f"study/{name}" for name in own)):
        with pytest.raises(InputError, match="Name another file"):
            study.bundle(tmp_path / name)
    refused = census("export", "--out", tmp_path / "log.jsonl", "--study", study.path)
    assert (refused.returncode, contents(tmp_path)) == (2, before)
    study.bundle(study.path / "reports/mine.zip")


def test_a_daily_run_freezes_all_but_the_faulty_files_names_them_and_exits_1(tmp_path, server):
    project = tmp_path / "p"
    write_lines(project / "docs/api.md", ["short"])
    (project / "CLAUDE.md").write_text("See docs/api.md.")
    Told("a", cwd=str(project)).ask("one").say().save(tmp_path / "t")
    study = Study(tmp_path / "study")
    study.run(transcripts=tmp_path / "t", notes=project, evidence=True, options=remote(server))
    (project / "docs/api.md").write_text("line\n" * 300_000)
    (tmp_path / "t/broken.jsonl.gz").write_bytes(b"no gzip")
    Told("b", 1, cwd=str(project)).ask("two").say().save(tmp_path / "t")
    done = census("run", "--study", study.path)
    assert (done.returncode, [row.relevant for row in study.export()]) == (1, [False, False])
    assert [name in done.stderr for name in ("api.md", "broken.jsonl.gz")] == [True, True]
    assert len(study.run().frozen.skipped) == 2


@pytest.mark.parametrize("fault", ["log", "notes", "other study"])
def test_no_other_faulty_source_costs_the_days_transcripts(tmp_path, fault):
    other = frozen_from(tmp_path / "other", Told("o").ask("theirs").say(), log=False)
    (notes := tmp_path / "CLAUDE.md").write_text("Never push.")
    log = write_lines(tmp_path / "log.jsonl", (first := Told("a").ask("one").logged("one", "a.md").say()).log)
    first.save(tmp_path / "t")
    (study := Study(tmp_path / "study")).freeze([log, other.path], tmp_path / "t", notes=notes)
    if fault == "other study":
        shutil.rmtree(other.path / "frozen/snapshot-1")
    else:
        (log if fault == "log" else notes).write_text('{"no": "time"}\n' * (100_000 if fault == "notes" else 1))
    Told("b", 1).ask("two").say().save(tmp_path / "t")
    assert (len(study.freeze().skipped), len(study.export())) == (1, 3)


def test_a_session_with_an_unread_file_cannot_be_cleared_by_privacy_paths(tmp_path, server):
    chats = [Chat(name, START + timedelta(days=1)).fire(name, "a.md").say() for name in ("first", "second")]
    broken = write_lines(tmp_path / "transcripts/first/subagents/agent-1.jsonl.gz", ["no gzip"])
    study = frozen_from(tmp_path, *chats, protocol="[privacy]\npaths = ['/finance/']")
    study.judge(remote(server))
    assert prompts_sent(server) == ["second"]
    broken.write_bytes(gzip.compress(b""))
    study.run()
    assert "first" in prompts_sent(server)


class Notes(Listener):
    def __init__(self):
        self.said = []

    def note(self, text):
        self.said.append(text)


def reported_again(study, tmp_path, server):
    """With one more session, so that the numbers change."""
    Told("later", day=1).ask("totals").say().save(tmp_path / "transcripts")
    again = Study(study.path, notes := Notes())
    again.run(options=remote(server))
    return " ".join(notes.said)


def test_a_report_keeps_what_the_user_edited_or_added_and_the_bundle_has_the_studys_own(tmp_path, server):
    study = frozen_from(tmp_path, Told().ask("totals").say(), log=False)
    study.run(options=remote(server))
    folder = study.path / "reports"
    mine = [folder / name for name in ("references.bib", "macros.tex", "operator/tables.md", "operator/mine.csv")]
    for path in (*mine, folder / "report.html"):
        with path.open("a") as file:
            file.write("% MINE")
    said = reported_again(study, tmp_path, server)
    assert all(path.read_text().endswith("% MINE") for path in (*mine, folder / "replaced/report.html"))
    assert "macros.tex, operator/tables.md in" in said
    assert "MINE" not in (folder / "report.html").read_text() + (folder / "unedited/macros.tex").read_text()
    assert (study.verify().ok, "your edits to reports/macros.tex" in study.verify().not_compared) == (True, True)
    study.bundle(tmp_path / "b.zip", with_text=True)
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        assert [name for name in bundle.namelist() if b"MINE" in bundle.read(name)] == []
    (folder / "macros.tex").unlink()
    study.report()
    assert ((folder / "macros.tex").exists(), (folder / "unedited/macros.tex").exists()) == (True, False)


def test_a_file_that_is_no_longer_made_is_deleted_unless_it_was_edited(tmp_path):
    files = {"a.csv": b"a", "b.csv": b"b"}
    make_room(tmp_path, files, Listener())
    (tmp_path / "a.csv").write_bytes(b"a")
    (tmp_path / "b.csv").write_bytes(b"mine")
    make_room(tmp_path, {}, Listener())
    assert [path.name for path in tmp_path.glob("*.csv")] == ["b.csv"]


def test_a_file_of_which_an_earlier_version_kept_no_hash_is_neither_lost_nor_left_stale(tmp_path):
    (tmp_path / "notes.csv").write_bytes(b"old")
    make_room(tmp_path, {"notes.csv": b"new"}, Listener())
    assert (own_version(tmp_path, "notes.csv"), (tmp_path / "replaced/notes.csv").read_bytes()) == (
        tmp_path / "notes.csv",
        b"old",
    )
