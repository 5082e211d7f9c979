import json
import shutil
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from census.commands.hook import app
from census.hooks.install import install, project_data, uninstall
from census.hooks.status import status
from frozen.errors import InputError
from frozen.hook_folder import log_identity

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo ñ"}]}
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="Needs POSIX permissions")


@pytest.fixture
def path(project):
    shutil.rmtree(project.data)
    return project.folder / ".claude" / "settings.local.json"


def put(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)


@pytest.mark.parametrize(
    "before",
    [
        b"",
        b'{"hooks": {"SessionEnd": []}}',
        json.dumps({"hooks": {"PreToolUse": [THEIRS]}}, indent="\t").encode("utf-8-sig") + b"\r\n",
    ],
    ids=["empty", "an empty event", "other hooks"],
)
def test_installing_twice_changes_nothing_more_and_uninstalling_restores_the_bytes(project, path, before):
    put(path, before)
    assert install(project.hook_data).changed
    once = path.read_bytes()
    assert not install(project.hook_data).changed
    assert path.read_bytes() == once
    assert (THEIRS in json.loads(once)["hooks"]["PreToolUse"]) == (b"echo" in before)
    assert (project.data / "settings.backup.json").read_bytes() == before
    assert uninstall(project.hook_data)
    assert path.read_bytes() == before
    assert not uninstall(project.hook_data)


def test_uninstalling_removes_a_file_that_installing_made_and_keeps_the_data(project, path):
    install(project.hook_data)
    project.prompt("invoice")
    uninstall(project.hook_data)
    assert not path.parent.exists()
    assert len(project.rows()) == 1


def test_uninstalling_keeps_what_was_added_since(project, path):
    install(project.hook_data)
    settings = json.loads(path.read_bytes()) | {"model": "opus"}
    settings["hooks"]["SessionEnd"][0]["hooks"] += THEIRS["hooks"]
    put(path, json.dumps(settings).encode())
    uninstall(project.hook_data)
    assert json.loads(path.read_bytes()) == {"model": "opus", "hooks": {"SessionEnd": [{"hooks": THEIRS["hooks"]}]}}


@pytest.mark.parametrize("before", [b'{"a": 1,}', b"[]", b'{"hooks": {"SessionEnd": {}}}', b'{"a": 1, "a": 2}'])
def test_settings_that_cannot_be_merged_are_left_alone(project, path, before):
    put(path, before)
    with pytest.raises(InputError, match=r"settings\.local\.json"):
        install(project.hook_data)
    assert path.read_bytes() == before
    assert not project.data.exists()


def test_the_installed_command_ignores_the_projects_own_modules(project, path):
    for name in ("census", "frozen", "joins", "json", "hashlib", "re"):
        (project.folder / f"{name}.py").write_bytes(b"raise SystemExit(2)")
    install(project.hook_data)
    [[entry]] = [group["hooks"] for group in json.loads(path.read_bytes())["hooks"]["UserPromptSubmit"]]
    command = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
    data = project.payload("UserPromptSubmit", prompt="invoice")
    done = subprocess.run(
        command, shell="args" not in entry, input=data, capture_output=True, cwd=project.folder, check=True
    )
    assert project.note("invoices.md") in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_new_index_keeps_the_rules_and_a_bad_one_changes_nothing(project, path):
    install(project.hook_data)
    with (project.data / "hooks.toml").open("ab") as file:
        file.write(b"# mine\n[rules.r]\nevent = 'PreToolUse'\npattern = 'x'\nmessage = 'm'\n")
    before = (project.data / "hooks.toml").read_bytes()
    with pytest.raises(InputError, match="cannot be read"):
        install(project.hook_data, [project.notes, project.folder / "nowhere"])
    assert install(project.hook_data, [project.notes]).notes == 3
    assert (project.data / "hooks.toml").read_bytes() == before.replace(b'"notes/MEMORY.md"', b'"notes"')


@POSIX
@pytest.mark.parametrize("told_where", [True, False])
def test_the_hooks_go_on_after_the_project_is_moved(project, path, told_where):
    install(project.hook_data)
    project.prompt("invoice")
    [[entry]] = [group["hooks"] for group in json.loads(path.read_bytes())["hooks"]["UserPromptSubmit"]]
    moved = project.folder.rename(project.folder.with_name("moved"))
    where = {"cwd": moved / "notes", "env": {"CLAUDE_PROJECT_DIR": str(moved)}} if told_where else {"cwd": moved}
    data = project.payload("UserPromptSubmit", prompt="travel")
    subprocess.run(entry["command"], shell=True, input=data, check=True, **where)
    log = (moved / ".census/firings.jsonl").read_bytes()
    first, second = map(json.loads, log.splitlines())
    assert second["notes"] == [f"{moved}/notes/travel.md"]
    assert log_identity(log) == first["id"]
    assert status(project_data(moved)).problems == []


def test_status_notices_a_copy_that_still_records_into_its_original(project, path):
    install(project.hook_data)
    copy = project_data(shutil.copytree(project.folder, project.folder.with_name("copy")))
    assert "another folder" in status(copy).problems[0]
    install(copy)
    assert status(copy).problems == []


def test_several_sources_replace_a_list_that_runs_over_lines(project, path):
    install(project.hook_data)
    (project.data / "hooks.toml").write_bytes(b"index = [\n  'a]', # it's ]\n  \"b\",\n]\nseed = 3\n")
    assert install(project.hook_data, [project.notes / "MEMORY.md", project.notes / "private"]).notes == 4
    assert (project.data / "hooks.toml").read_bytes() == b'index = ["notes/MEMORY.md", "notes/private"]\nseed = 3\n'


def test_status_exits_1_until_the_hooks_can_work(project, path, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert CliRunner().invoke(app, ["status"]).exit_code == 1
    assert "4 note(s)" in CliRunner().invoke(app, ["install"]).stdout
    project.prompt("invoice")
    project.prompt("<scheduled-task x>")
    monkeypatch.chdir(project.notes)
    done = CliRunner().invoke(app, ["status"])
    assert done.exit_code == 0
    assert "1 fired, 0 matched no note, 1 machine" in done.stdout
    assert f"1 of them missing: {project.note('gone.md')}" in done.stdout
    put(path.with_name("settings.json"), b'{"disableAllHooks": true}')
    assert "disableAllHooks" in CliRunner().invoke(app, ["status"]).stderr


@POSIX
def test_the_data_is_private_and_linked_settings_keep_their_link_and_mode(project, path):
    target = project.folder / "dotfile"
    target.write_bytes(b"{}")
    target.chmod(0o640)
    path.parent.mkdir()
    path.symlink_to(target)
    install(project.hook_data)
    project.prompt("invoice")
    assert (path.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert {file.stat().st_mode & 0o077 for file in (project.data, *project.data.rglob("*"))} == {0}


@pytest.mark.skipif(not shutil.which("git"), reason="Needs git")
def test_git_ignores_the_data(project, path):
    install(project.hook_data)
    project.prompt("invoice")
    subprocess.run(["git", "init", "-q"], cwd=project.folder, check=True)
    listed = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=project.folder)
    assert b"MEMORY.md" in listed
    assert b".census" not in listed


def test_notes_that_are_written_after_the_install_are_found_by_the_next_one(tmp_path):
    hook_data = project_data(tmp_path)
    assert install(hook_data).notes == 0
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "invoices.md").write_text("# Invoices")
    assert install(hook_data).notes == 1


def test_hooks_that_another_environment_runs_are_working_until_it_is_gone(project, path, tmp_path, monkeypatch):
    install(project.hook_data)
    (other := tmp_path / "python").touch()
    with monkeypatch.context() as patch:
        patch.setattr("census.hooks.install._try_interpreter", lambda _: None)
        patch.setattr(sys, "executable", str(other))
        install(project.hook_data)
    report = status(project.hook_data)
    assert (report.problems, f"another environment, {other}" in report.lines[1]) == ([], True)
    other.unlink()
    assert "which is gone" in status(project.hook_data).problems[0]
    install(project.hook_data)
    assert "another environment" not in status(project.hook_data).lines[1]
    path.write_text(path.read_text().replace('"timeout": 15', '"timeout": 1'))
    assert "were edited" in status(project.hook_data).problems[0]
