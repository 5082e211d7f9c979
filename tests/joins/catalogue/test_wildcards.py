"""A wildcard shows only what it could have reached, and what its output has room for."""

import pytest
from msgspec.structs import replace

from joins.outcomes.prompts import prompt_outcomes, prompt_rows
from tests.support.catalogues import Told, notes_of
from tests.support.codex import Rollout

SKILLS = ("totals", "slides", "yard:roofs")
NOTES = (*(f"skill:{name}" for name in SKILLS), "/work/docs/a.md", "/work/docs/b.md")
LONG = "A line that is long enough.\n" * 20


def matter(*names):
    return "".join(f"---\nlicense: MIT\nname: {name}\ndescription: Does it.\n---\n{LONG}" for name in names)


def headed(*paths):
    return "".join(f"==> {path} <==\n{LONG}" for path in paths)


@pytest.fixture
def seen(read):
    def seen(session):
        timelines = read(session.say())
        rows = [replace(row, notes=NOTES) for row in prompt_rows(timelines, ())]
        (outcome,) = prompt_outcomes(rows, timelines, {}, notes_of, lambda row: {})
        return None if outcome.seen is None else [NOTES[at].removeprefix("skill:") for at in outcome.seen]

    return seen


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("head vendor/skills/*/SKILL.md", headed("vendor/skills/x/SKILL.md", "vendor/skills/y/SKILL.md"), []),
        ("tail -n 20 vendor/skills/*/SKILL.md", LONG, []),
        ("cat .claude/skills/*/SKILL.md", matter("slides", "other"), ["slides"]),
        ("find . -name SKILL.md -exec cat {} +", matter("totals"), ["totals"]),
        ("head .claude/skills/*/SKILL.md", headed(".claude/skills/totals/SKILL.md"), ["totals"]),
        ("cat .claude/skills/*/SKILL.md", LONG, ["totals", "slides"]),
        ("cat .claude/skills/*/SKILL.md", "One line.", None),
        ("cat ~/.claude/plugins/cache/yard/1/skills/*/SKILL.md", LONG, ["yard:roofs"]),
        ("cat docs/*.md", LONG, ["/work/docs/a.md", "/work/docs/b.md"]),
        ("cat docs/*.md", "One line.", None),
        ("head docs/*.md", headed("docs/b.md", "docs/c.md"), ["/work/docs/b.md"]),
    ],
)
def test_a_wildcard_in_claude_code(seen, command, output, expected):
    assert seen(Told(skills=dict.fromkeys(SKILLS, "Does it.")).ask("go").shell(command, output=output)) == expected


def test_a_listing_with_paths_says_which_skills_a_wildcard_reaches(seen):
    listing = "- totals: Adds. (file: /work/.agents/skills/totals/SKILL.md)\n"
    listing += "- slides: Draws. (file: /home/u/.agents/skills/slides/SKILL.md)"
    rollout = Rollout().told(f"## Available skills\n{listing}", "developer").prompt("go")
    assert seen(rollout.shell("cat .agents/skills/*/SKILL.md", LONG)) == ["totals"]
