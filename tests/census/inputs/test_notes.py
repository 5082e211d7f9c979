import os
import subprocess

import pytest

from census.inputs.notes import MAX_FILE_BYTES, read_notes
from frozen.errors import InputError

SKILL = "---\nname: totals\ndescription: Add up an invoice\n---\nRound once.\n"
BY_HAND = "---\ndescription: Deploy\ndisable-model-invocation: true\n---\nGo.\n"
INDEX = "# Memory\n\n- [Puerto](puerto.md) — el de preproducción\n- [Gone](gone.md) — deleted since\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def read(path, with_texts=False):
    return read_notes(path, with_texts=with_texts, skip=pytest.fail)


def described(supplied):
    return {note.name: note.about for note in supplied.notes}


def test_a_projects_folder_gives_what_a_client_would_load_at_its_start(tmp_path):
    files = {
        "CLAUDE.md": "@docs/style.md\n\nBefore a deploy, read docs/deploy.md.",
        "docs/style.md": "@../CLAUDE.md",
        "docs/deploy.md": "Deploy slowly.",
        "api/CLAUDE.md": "Only for this folder.",
        ".claude/rules/always.md": "Use metres.",
        ".claude/rules/scoped.md": "---\npaths: api/**\n---\nReturn JSON.",
        ".claude/skills/totals/SKILL.md": SKILL,
        ".claude/skills/totals/reference.md": "No skill.",
        ".claude/skills/by-hand/SKILL.md": BY_HAND,
    }
    supplied = read(write(tmp_path, files), with_texts=True)
    assert described(supplied) == {"skill:totals": "Add up an invoice"}
    assert {file.path: file.imported for file in supplied.instructions} == {
        ".claude/rules/always.md": False,
        "CLAUDE.md": False,
        "docs/style.md": True,
    }
    assert supplied.texts == {"skill:totals": SKILL, "docs/deploy.md": "Deploy slowly."}
    assert read(tmp_path).texts == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("name", ["MEMORY.md", "index.md"])
def test_an_index_gives_the_notes_that_it_lists_however_it_was_saved(tmp_path, name, encoding):
    write(tmp_path, {name: INDEX.replace("\n", "\r\n").encode(encoding), "puerto.md": "8443", "unlisted.md": "x"})
    supplied = read(tmp_path / name, with_texts=True)
    assert described(supplied) == {"puerto.md": "Puerto: el de preproducción", "gone.md": "Gone: deleted since"}
    assert supplied.texts == {"puerto.md": "8443"}


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_an_index_that_is_not_utf8_is_refused_by_name(tmp_path, encoding):
    write(tmp_path, {"MEMORY.md": INDEX.encode(encoding)})
    with pytest.raises(InputError, match=r"MEMORY\.md, line .*Save the file as UTF-8"):
        read(tmp_path / "MEMORY.md")


def test_the_clients_own_index_is_cut_where_the_client_cuts_it(tmp_path):
    index = "".join(f"- [n](note{number}.md)\n" for number in range(210))
    supplied = read(write(tmp_path / "projects/-w/memory", {"MEMORY.md": index}))
    assert (len(supplied.notes), supplied.memory_of) == (200, "-w")


def test_a_folder_of_notes_is_described_by_the_notes_themselves(tmp_path):
    write(
        tmp_path,
        {"a.md": "# Ports\n\nStaging uses 8443.", "deep/b.md": SKILL, "picture.png": b"\x89PNG", ".old/c.md": "x"},
    )
    assert described(read(tmp_path)) == {"a.md": "Ports: Staging uses 8443.", "deep/b.md": "totals: Add up an invoice"}


def test_an_instruction_file_in_git_comes_with_its_versions(tmp_path):
    def commit(text, day):
        write(tmp_path, {"CLAUDE.md": text})
        git = ["git", "-C", tmp_path, "-c", "user.name=n", "-c", "user.email=n@example.com"]
        for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "m"]):
            subprocess.run([*git, *words], check=True, env={**os.environ, "GIT_COMMITTER_DATE": f"{day}T00:00:00Z"})

    commit("first", "2001-01-01")
    commit("second", "2002-01-01")
    (file,) = read(tmp_path / "CLAUDE.md").instructions
    assert [(version.since, version.text) for version in file.versions] == [
        (0, None),
        (978_307_200_000, "first"),
        (1_009_843_200_000, "second"),
    ]


@pytest.mark.parametrize(
    ("files", "name", "said"),
    [
        ({}, "nowhere.md", "Cannot read the --notes file"),
        ({"empty/a.png": "x"}, "empty", "holds no note"),
        ({"CLAUDE.md": " \n"}, "CLAUDE.md", "holds no note"),
        ({"a.docx": b"PK\x03\x04\0\0x"}, "a.docx", "is not text"),
        ({"a.md": "x" * (MAX_FILE_BYTES + 1)}, "a.md", "the limit for a note"),
    ],
)
def test_a_path_that_supplies_nothing_is_refused_with_the_cause(tmp_path, files, name, said):
    with pytest.raises(InputError, match=said):
        read(write(tmp_path, files) / name)


def test_custom_commands_are_skills_and_a_skill_wins_over_a_command_of_its_name(tmp_path):
    files = {
        ".claude/skills/totals/SKILL.md": SKILL,
        ".claude/commands/totals.md": "Older.",
        ".claude/commands/git/push.md": "Push the branch.",
        ".claude/commands/by-hand.md": BY_HAND,
    }
    supplied = read(write(tmp_path, files))
    assert [(note.name, note.about) for note in supplied.notes] == [
        ("skill:totals", "Add up an invoice"),
        ("skill:git:push", "Push the branch."),
    ]


def test_the_users_own_folder_is_read_as_the_client_reads_it_whatever_its_name(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    files = {"skills/totals/SKILL.md": SKILL, "commands/ship.md": "Ship it.", "plugins/off/x/SKILL.md": SKILL}
    supplied = read(write(tmp_path, files))
    assert (list(described(supplied)), supplied.root) == (["skill:totals", "skill:ship"], None)
