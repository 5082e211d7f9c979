"""What the census takes from a project's files, against what the real Claude Code lists and loads there."""

import os
import shutil
from pathlib import Path

import pytest

from census import Study
from tests.support.catalogues import old_client
from tests.support.git import write_files

pytestmark = pytest.mark.real

TOPS = {
    "plain": "description: Add up # a comment",
    "quoted": '"description": "Add: up"',
    "folded": "description: >\n  Add\n  up",
    "when": "description: Add up\nwhen_to_use: For invoices",
    "renamed": "name: other\ndescription: Add up",
    "colon": "description: Use when: adding up",
    "broken": "description: [unclosed",
    "long": f"description: {'word ' * 400}",
    "by-hand": "description: Add up\ndisable-model-invocation: yes",
    "scoped": "description: Add up\npaths: api/**",
    "group/nested": "description: Add up",
    "marks": "description: Under < 1s & <b>",
    "bare": "name: bare",
}


def both_ways(office):
    """Each description by its name: as the client stored them, and as a session with no listing is given them."""
    office.env["SLASH_COMMAND_TOOL_CHAR_BUDGET"] = "10000000"
    office.claude("stored")
    chat = old_client(cwd=str(office.project)).wait(days=36_500).ask("from files").say()
    found = []
    for name, place in {"stored": office.home / ".claude/projects", "files": chat.save(office.home / "old")}.items():
        study = Study(office.home / name)
        study.freeze((), place, catalogue=True, notes=[office.project] * (name == "files"))
        population = study.state().population
        notes = population.catalogues.of(population.firings[0]).notes
        found.append({note.name: " ".join(note.about.split()) for note in notes if note.owner != "client"})
    return found


def test_awkward_files_are_taken_as_the_client_takes_them(office):
    skills = {f".claude/skills/{name}/SKILL.md": f"---\n{top}\n---\nThe first line.\n" for name, top in TOPS.items()}
    others = {".agents/skills/theirs/SKILL.md": "---\ndescription: No\n---\n", ".claude/commands/git/push.md": "Push."}
    write_files(office.project, skills | others | {"CLAUDE.md": "@a.md", "a.md": "Read docs/b.md", "docs/b.md": "B"})
    stored, from_files = both_ways(office)
    assert len(stored) == 12
    assert from_files == stored


def test_a_real_collection_is_listed_as_the_client_lists_it(office):
    if not (collection := os.environ.get("CENSUS_TEST_SKILLS")):
        pytest.skip("CENSUS_TEST_SKILLS is not set; see tests/real/README.md")
    for file in sorted(filter(Path.is_file, Path(collection).rglob("SKILL.md"))):
        (folder := office.project / f".claude/skills/{file.parent.name.strip('.')}").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / file.name)
    stored, from_files = both_ways(office)
    from_files.pop("skill:claude-api", None)  # The client lists a copy of its own skill as its own.
    print(f"{sum(from_files.get(name) == about for name, about in stored.items())} of {len(stored | from_files)} agree")
    assert stored
    assert from_files == stored
