import os

import pytest

from census.inputs.history import GitHistory
from tests.support.git import Repository

DAY = 86_400


def versions(path):
    found = GitHistory(path.parent).versions({path: path.read_text(encoding="utf-8")}, follow=True)
    return [(version.since, version.text) for version in found.get(path, ())]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "project")


def test_versions_come_with_their_commit_times_through_a_rename_and_an_uncommitted_edit(repository):
    rules = "- Be brief.\n- Be kind.\n- Use metric units.\n"
    repository.commit(1 * DAY, {"AGENTS.md": rules})
    repository.commit(2 * DAY, {"other.txt": "x"})
    repository.commit(3 * DAY, {"AGENTS.md": None, "CLAUDE.md": rules})
    repository.commit(4 * DAY, {"CLAUDE.md": "- Be brief.\n"})
    path = repository.folder / "CLAUDE.md"
    path.write_bytes(b"- Be quick.\r\n")
    os.utime(path, (5 * DAY, 5 * DAY))
    days = [(since / 1000 / DAY, text) for since, text in versions(path)]
    assert days == [(0, None), (1, rules), (4, "- Be brief.\n"), (5, "- Be quick.\n")]


def test_a_change_on_a_branch_dates_from_its_merge(repository):
    repository.commit(1 * DAY, {"CLAUDE.md": "old"})
    repository.git("checkout", "-b", "side")
    repository.commit(2 * DAY, {"CLAUDE.md": "new"})
    repository.git("checkout", "main")
    repository.git("merge", "--no-ff", "side", "-m", "merge", seconds=9 * DAY)
    assert versions(repository.folder / "CLAUDE.md")[1:] == [(DAY * 1000, "old"), (9 * DAY * 1000, "new")]


def test_a_shallow_clone_does_not_claim_that_the_file_was_absent_before(repository, tmp_path):
    repository.commit(1 * DAY, {"CLAUDE.md": "old"})
    repository.commit(2 * DAY, {"CLAUDE.md": "new"})
    repository.git("clone", "--depth", "1", repository.folder.as_uri(), str(tmp_path / "shallow"))
    assert versions(tmp_path / "shallow/CLAUDE.md") == [(2 * DAY * 1000, "new")]


def test_a_file_that_git_does_not_know_has_no_history(repository, tmp_path, monkeypatch):
    repository.commit(DAY, {"CLAUDE.md": "tracked"})
    for path in (repository.folder / "CLAUDE.local.md", tmp_path / "loose.md"):
        path.write_text("- Be brief.")
        assert versions(path) == []
    monkeypatch.setenv("PATH", "")
    assert versions(repository.folder / "CLAUDE.md") == []
