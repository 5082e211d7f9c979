"""What a project's files offer the agent, where no transcript says so."""

import pytest

from census.inputs.notes import MAX_FILE_BYTES, Reading, read_notes
from frozen.errors import InputError
from tests.support.catalogues import old_client
from tests.support.codex import Rollout
from tests.support.git import Repository, write_files
from tests.support.studies import frozen_from

SKILL = "---\nname: totals\ndescription: Add up an invoice\n---\nRound once.\n"
BY_HAND = "---\ndescription: Deploy\ndisable-model-invocation: true\n---\nGo.\n"
INDEX = "# Memory\n\n- [Puerto](puerto.md) — el de preproducción\n- [Gone](gone.md) — deleted since\n"


def read(path, whole=False):
    (supplied,) = read_notes(path, Reading(whole, 0, pytest.fail))
    return supplied


@pytest.fixture
def offered(tmp_path):
    """Each name and description that a session is told of, given the files of its project."""

    def offered(files, named="", session=None):
        path = write_files(tmp_path / "shop", files) / named
        chat = session or old_client().ask("go").say()
        population = frozen_from(tmp_path, chat, log=False, notes=[path]).state().population
        notes = population.catalogues.of(population.firings[0]).notes
        return {note.name.removeprefix(f"{tmp_path.as_posix()}/shop/"): note.about for note in notes}

    return offered


def test_a_projects_folder_gives_what_a_client_would_load_at_its_start(tmp_path):
    files = {
        "CLAUDE.md": "@docs/style.md\n\nBefore a deploy, read docs/deploy.md.",
        "docs/style.md": "@../CLAUDE.md",
        "docs/deploy.md": "Deploy slowly.",
        ".claude/rules/always.md": "Use metres.",
        ".claude/rules/scoped.md": "---\npaths: api/**\n---\nReturn JSON.",
        ".claude/skills/totals/SKILL.md": SKILL,
        ".claude/skills/totals/reference.md": "No skill.",
    }
    whole, bare = (read(write_files(tmp_path, files), whole).files for whole in (True, False))
    assert {file.path: file.imported for file in whole if file.role == "instructions"} == {
        ".claude/rules/always.md": False,
        ".claude/rules/scoped.md": True,
        "CLAUDE.md": False,
        "docs/style.md": True,
    }
    texts = {file.path: file.versions[-1].text for file in whole if file.role != "instructions"}
    assert texts == {".claude/skills/totals/SKILL.md": SKILL, "docs/deploy.md": "Deploy slowly."}
    assert "Deploy slowly" not in repr(bare)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["MEMORY.md", "index.md"])
def test_an_index_gives_the_notes_that_it_lists_however_it_was_saved(offered, name, encoding):
    files = {name: INDEX.replace("\n", "\r\n").encode(encoding), "puerto.md": "8443", "unlisted.md": "x"}
    assert offered(files, name) == {"puerto.md": "Puerto: el de preproducción", "gone.md": "Gone: deleted since"}


def test_an_index_in_utf16_is_refused_by_name(tmp_path):
    write_files(tmp_path, {"MEMORY.md": INDEX.encode("utf-16")})
    with pytest.raises(InputError, match=r"MEMORY\.md"):
        read(tmp_path / "MEMORY.md")


@pytest.mark.parametrize(("line_length", "kept"), [(30, 200), (250, 100)])
def test_the_clients_own_index_is_cut_at_200_lines_or_25_000_bytes(offered, line_length, kept):
    index = "".join(f"- [n](note{number}.md) - ".ljust(line_length - 1, "x") + "\n" for number in range(210))
    assert len(offered({"projects/-work/memory/MEMORY.md": index}, "projects/-work/memory")) == kept


def test_a_folder_of_notes_is_described_by_the_notes_themselves(offered):
    files = {"a.md": "# Ports\n\nStaging uses 8443.", "deep/b.md": SKILL, "picture.png": b"\x89PNG", ".old/c.md": "x"}
    assert offered(files) == {"a.md": "Ports: Staging uses 8443.", "deep/b.md": "totals: Add up an invoice"}


def test_an_instruction_file_in_git_comes_with_its_versions(tmp_path):
    project = Repository(tmp_path)
    project.commit(1_000, {"CLAUDE.md": "first"})
    project.commit(2_000, {"CLAUDE.md": "second"})
    (file,) = read(tmp_path / "CLAUDE.md").files
    assert [(one.since, one.text) for one in file.versions] == [(0, None), (1_000_000, "first"), (2_000_000, "second")]


@pytest.mark.parametrize(
    ("files", "name", "said"),
    [
        ({}, "nowhere.md", "Cannot read .*nowhere.md"),
        ({"empty/a.png": "x"}, "empty", "holds no note"),
        ({"CLAUDE.md": " \n"}, "CLAUDE.md", "holds no note"),
        ({"a.docx": b"PK\x03\x04\0\0x"}, "a.docx", "is not text"),
        ({"a.md": "x" * (MAX_FILE_BYTES + 1)}, "a.md", "the limit for a note"),
    ],
)
def test_a_path_that_supplies_nothing_is_refused_with_the_cause(tmp_path, files, name, said):
    with pytest.raises(InputError, match=said):
        read(write_files(tmp_path, files) / name)


def test_custom_commands_are_skills_and_a_skill_wins_over_a_command_of_its_name(offered):
    files = {
        ".claude/skills/totals/SKILL.md": SKILL,
        ".claude/commands/totals.md": "Older.",
        ".claude/commands/git/push.md": "Push the branch.",
        ".claude/commands/by-hand.md": BY_HAND,
    }
    assert offered(files) == {"skill:totals": "Add up an invoice", "skill:git:push": "Push the branch."}


def test_the_users_own_folder_is_read_as_the_client_reads_it_whatever_its_name(offered, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "shop"))
    files = {"skills/totals/SKILL.md": SKILL, "commands/ship.md": "Ship it.", "plugins/off/x/SKILL.md": SKILL}
    assert set(offered(files)) == {"skill:totals", "skill:ship"}


@pytest.mark.parametrize(
    ("top", "about"),
    [
        ("description: Add up # a comment", "Add up"),
        ('"description": "Add up: twice"', "Add up: twice"),
        ("description: >\n  Add up\n  an invoice", "Add up an invoice"),
        ("description: Add up\nwhen_to_use: For invoices", "Add up - For invoices"),
        ("description: Under < 1s", "Under &lt; 1s"),
        ("name: other", "Round once."),
    ],
)
def test_front_matter_is_read_as_yaml(offered, top, about):
    assert offered({".claude/skills/totals/SKILL.md": f"---\n{top}\n---\nRound once.\n"}) == {"skill:totals": about}


def test_skills_that_the_client_would_not_list_are_not_offered(offered):
    places = (".claude/skills/totals", ".claude/skills/group/nested", ".claude/skills/off", ".agents/skills/theirs")
    files = {f"{place}/SKILL.md": SKILL for place in places}
    assert list(offered(files | {".claude/settings.json": '{"skillOverrides": {"off": "off"}}'})) == ["skill:totals"]


def test_codex_is_offered_its_own_folders_skills_by_the_names_in_them(offered):
    files = {".agents/skills/folder/SKILL.md": SKILL, ".claude/skills/theirs/SKILL.md": SKILL.replace("totals", "x")}
    assert list(offered(files, session=Rollout().prompt("go").say())) == ["skill:totals"]


def test_a_plugins_skills_have_its_prefix(offered):
    files = {".claude-plugin/plugin.json": '{"name": "office"}', "skills/totals/SKILL.md": SKILL}
    assert list(offered(files)) == ["skill:office:totals"]


def test_neither_a_nul_byte_nor_a_clients_folder_hides_a_folder_of_skills(offered):
    files = {
        "totals/SKILL.md": SKILL,
        "odd/SKILL.md": "---\ndescription: Odd\n---\na\0b",
        ".claude/settings.json": "{}",
    }
    assert set(offered(files)) == {"skill:totals", "skill:odd"}
