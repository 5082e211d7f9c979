"""A path in an imported file, or in a subfolder's CLAUDE.md, may start beside it, at the root or further down."""

import pytest

from tests.support.catalogues import Told
from tests.support.git import Repository, write_files
from tests.support.studies import frozen_from


@pytest.fixture
def notes_after(tmp_path):
    """Each note's label, with whether it was seen and its flaws, in a session that reads one file."""

    def notes_after(read, files, *, nested=None, on_disk=True):
        project = write_files(tmp_path / "shop", files) if on_disk else "/work"
        loaded = [name for name in files if name == "CLAUDE.md" or f"@{name}" in files["CLAUDE.md"]]
        told = [{"path": f"{project}/{name}", "type": "Project", "content": files[name]} for name in loaded]
        chat = Told(cwd=str(project), skills=None, index=None, text=None).ask("one").attach("instructions", files=told)
        if nested:
            chat.attach("nested_memory", path=f"{project}/{nested}", content=files[nested])
        study = frozen_from(tmp_path, chat.say().ask("two").read(f"{project}/{read}").say(), log=False)
        study.report()
        row, latest = list(study.export())[-1], study.state().population.catalogues.latest
        seen = {label: (label in row.seen_notes, *latest[label].flaws) for label in row.notes}
        return {label.removeprefix(f"{project}/"): facts for label, facts in seen.items()}

    return notes_after


@pytest.mark.parametrize("on_disk", [True, False])
@pytest.mark.parametrize("line", ["Read docs/deploy.md first.", "Read [this](docs/deploy.md) first."])
def test_an_imported_file_can_name_its_own_folder(notes_after, line, on_disk):
    files = {"CLAUDE.md": "@docs/rules.md", "docs/rules.md": line, "docs/deploy.md": "Deploy."}
    label = "docs/deploy.md" if on_disk else "docs/docs/deploy.md"
    assert notes_after("docs/deploy.md", files, on_disk=on_disk) == {label: (True,)}


def test_a_file_that_the_root_names_too_is_seen_under_both_names(notes_after):
    line = "Read docs/deploy.md first."
    files = {"CLAUDE.md": f"@docs/rules.md\n\n{line}", "docs/rules.md": line, "docs/deploy.md": "Deploy."}
    assert notes_after("docs/deploy.md", files) == {"docs/deploy.md": (True,), "docs/docs/deploy.md": (True,)}


def test_a_path_from_the_root_is_no_dead_link(notes_after):
    files = {"CLAUDE.md": "@docs/rules.md", "docs/rules.md": "Read ops/deploy.md first.", "ops/deploy.md": "Deploy."}
    assert notes_after("ops/deploy.md", files) == {"ops/deploy.md": (True,)}


def test_a_path_that_is_nowhere_is_still_a_dead_link(notes_after):
    files = {"CLAUDE.md": "@docs/rules.md", "docs/rules.md": "Read docs/deploy.md first."}
    assert notes_after("docs/other.md", files) == {"docs/docs/deploy.md": (False, "dead_link")}


@pytest.mark.parametrize(("read", "is_seen"), [("docs/ops/deploy.md", True), ("ops/deploy.md", False)])
def test_a_file_beside_it_is_the_one_that_is_meant(notes_after, read, is_seen):
    files = {"CLAUDE.md": "@docs/rules.md", "docs/rules.md": "Read ops/deploy.md first."}
    files |= {"ops/deploy.md": "The root's.", "docs/ops/deploy.md": "This one."}
    assert notes_after(read, files) == {"docs/ops/deploy.md": (is_seen,)}


def test_a_folder_can_hold_another_of_its_own_name(notes_after):
    files = {"CLAUDE.md": "@docs/rules.md", "docs/rules.md": "Read [this](docs/intro.md).", "docs/docs/intro.md": "Hi."}
    assert notes_after("docs/docs/intro.md", files) == {"docs/docs/intro.md": (True,)}


@pytest.mark.parametrize(
    ("read", "is_seen"), [("api/guides/a.md", True), ("guides/a.md", True), ("web/guides/a.md", False)]
)
def test_with_nothing_known_of_the_disk_it_is_beside_the_file_or_at_the_root(notes_after, read, is_seen):
    files = {"CLAUDE.md": "Be brief.", "api/CLAUDE.md": "Read guides/a.md first."}
    assert notes_after(read, files, nested="api/CLAUDE.md", on_disk=False) == {"api/guides/a.md": (is_seen,)}


@pytest.mark.parametrize(("read", "is_seen"), [("api/content/guides/a.md", True), ("web/guides/a.md", False)])
def test_git_can_show_that_it_is_further_down_in_the_files_own_folder(notes_after, tmp_path, read, is_seen):
    files = {"CLAUDE.md": "Be brief.", "api/CLAUDE.md": "Read guides/a.md first."}
    files |= {"api/content/guides/a.md": "This one.", "web/guides/a.md": "Another."}
    Repository(tmp_path / "shop").commit(86_400, files)
    assert notes_after(read, files, nested="api/CLAUDE.md") == {"api/content/guides/a.md": (is_seen,)}


@pytest.mark.parametrize(("line", "read"), [("Read ./docs/a.md.", "docs/a.md"), ("Read README.md.", "README.md")])
def test_a_path_that_says_where_it_starts_means_no_other(notes_after, line, read):
    files = {"CLAUDE.md": "Be brief.", "api/CLAUDE.md": line, read: "The root's."}
    assert list(notes_after(read, files, nested="api/CLAUDE.md").values()) == [(False,)]
