"""Under default settings nothing private leaves, nothing is paid for twice, and no file is lost."""

import gzip
import os
import shutil
from datetime import timedelta

import pytest

from census import InputError, Study
from census.population import privacy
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
