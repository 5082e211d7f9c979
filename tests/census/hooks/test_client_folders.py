import json
import os
import re
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from census.hooks import watchdog
from census.hooks.client_settings import memory_index
from census.hooks.install import install
from census.hooks.status import status
from frozen.errors import InputError
from frozen.hook_folder import logged_private_paths, private_paths
from tests.census.hooks.transcript import Session


@pytest.fixture(autouse=True)
def client_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "client"))


def clients_folder(folder):
    return Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", re.sub("[^A-Za-z0-9]", "-", str(folder)))


def remember(folder):
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Okapi](okapi.md): shy")
    return folder / "MEMORY.md"


def test_the_clients_memory_is_added_to_the_index_only_when_asked_for(project):
    with pytest.raises(InputError, match="none until it has saved a memory"):
        install(project.hook_data, memory=True)
    remember(clients_folder(project.folder) / "memory")
    assert install(project.hook_data).notes == 4
    assert [install(project.hook_data, memory=True)[::2] for _ in range(2)] == [(True, 5), (False, 5)]
    assert "okapi.md" in project.prompt("an okapi")


def test_a_subfolder_and_a_worktree_share_their_repositorys_memory_unless_a_setting_moves_it(project, tmp_path):
    (project.folder / ".git/worktrees/side").mkdir(parents=True)
    (project.folder / ".git/worktrees/side/commondir").write_text("../..\n")
    (side := tmp_path / "side").mkdir()
    (side / ".git").write_text(f"gitdir: {project.folder}/.git/worktrees/side\n", encoding="utf-8")
    shared = remember(clients_folder(project.folder) / "memory")
    assert [memory_index(project.notes), memory_index(side)] == [shared, shared]
    moved = remember(tmp_path / "elsewhere")
    (tmp_path / "client/settings.json").write_text(json.dumps({"autoMemoryDirectory": str(moved.parent)}))
    assert memory_index(side) == moved


def test_status_notices_the_sessions_in_which_the_hooks_never_ran(project):
    def session(name, hours_ago, folder=project.folder):
        start = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
        Session(name, start, str(folder)).prompt("invoice").reply().write(clients_folder(folder))

    shutil.rmtree(project.data)
    install(project.hook_data)
    day_ago = datetime.now(UTC).timestamp() - 24 * 3600
    os.utime(project.data / "install.json", (day_ago, day_ago))
    session("before-the-install", 30)
    session("neighbour", 1, project.folder.with_name(f"{project.folder.name} 2"))
    session("seen", 0)
    project.prompt("good morning", "seen")
    assert status(project.hook_data).problems == []

    session("missed", 2)
    session("started-in-a-subfolder", 1, project.notes)
    [problem] = status(project.hook_data).problems
    assert problem.startswith("2 session(s) had prompts for which the hooks never ran")
    watchdog.clear(project.hook_data)
    assert status(project.hook_data).problems == []


def test_a_copy_of_the_log_carries_every_private_path_that_was_in_force(project):
    for paths in (["/a/"], ["/b/"], []):
        project.configure(f"[privacy]\npaths = {paths}")
        project.prompt("invoice")
    assert logged_private_paths((project.data / "firings.jsonl").read_bytes()) == ("/a/", "/b/")
    assert (private_paths(project.data), private_paths(project.notes)) == ((), None)
    assert logged_private_paths(b'{"id": "1", "arm_seed": 7, "note_hashes": []}\n') is None


@pytest.mark.parametrize("text", ["[privacy", "[privcy]\npaths = ['a']", "[privacy]\npath = ['a']", "paths = ['a']"])
def test_private_paths_that_cannot_be_read_are_never_taken_for_none(project, text):
    project.configure(text)
    with pytest.raises(InputError, match=r"\[privacy\]"):
        private_paths(project.data)
