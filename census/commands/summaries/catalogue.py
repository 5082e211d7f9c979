"""What a catalogue study found in each project, and what it could not find."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from census.commands.output import explain, say, warn
from frozen.catalogue import CataloguePart
from joins.transcripts.versions import FIRST_TO_STORE
from reports.text.catalogue import SUPPLY_THEM, of_kind_counted
from reports.text.wording import count, option

if TYPE_CHECKING:
    from census.steps.catalogue import ProjectCatalogue

_MOST_PROJECTS_SHOWN = 20
_MOST_SKILLS_NAMED = 5
_SOURCES: dict[CataloguePart, tuple[str, str]] = {
    "skills": ("the skills", "--notes PROJECT/.claude/skills"),
    "instructions": ("the instruction files and the memory index", "--notes PROJECT/CLAUDE.md --notes PATH/MEMORY.md"),
}


def projects(found: Sequence[ProjectCatalogue]) -> None:
    if not found:
        return
    explain(f"Found {count(len(found), 'project')}{'; --project DIR keeps a new study to one' * (len(found) > 1)}:")
    for project in found[:_MOST_PROJECTS_SHOWN]:
        size = f"{count(project.prompts, 'prompt')} in {count(project.sessions, 'session')}"
        explain(f"  {project.project}: {size}; {'; '.join(_contents(project))}")
    if rest := found[_MOST_PROJECTS_SHOWN:]:
        explain(f"  {len(rest):,} more, with {count(sum(project.prompts for project in rest), 'prompt')}")
    _say_what_is_unknown(found)


def _contents(project: ProjectCatalogue) -> Iterator[str]:
    kinds = [of_kind_counted(len(names), kind) for kind, names in project.notes.items() if names]
    yield ", ".join(kinds) or "no known notes"
    if kinds and project.without_notes:
        yield f"none known at {count(project.without_notes, 'prompt')}"
    if project.supplied:
        yield f"from --notes at {count(max(project.supplied.values()), 'prompt')}"
    if project.left_out:
        yield f"{len(project.left_out):,} left out by the protocol"


def _say_what_is_unknown(found: Sequence[ProjectCatalogue]) -> None:
    if any(project.supplied for project in found):
        explain("  What --notes names is taken as it stands today; an instruction file in git, as it stood then.")
    unknown = sum((Counter(project.unknown) for project in found), Counter[CataloguePart]())
    for source, (what, flags) in _SOURCES.items():
        if unknown[source]:
            version = ".".join(map(str, FIRST_TO_STORE[source]))
            warn(
                f"{what} are unknown at {count(unknown[source], 'prompt')}: Claude Code has stored them only since "
                f"{version}. Supply them with {flags}"
            )
    if at_hand := dict.fromkeys(path for project in found[:_MOST_PROJECTS_SHOWN] for path in project.notes_at_hand):
        say(f"To supply what is on this machine, add: {' '.join(option('--notes', path) for path in at_hand)}")
    if unlisted := sorted({skill for project in found for skill in project.unlisted_skills}):
        names = ", ".join(unlisted[:_MOST_SKILLS_NAMED]) + " and others" * (len(unlisted) > _MOST_SKILLS_NAMED)
        warn(
            f"the agent loaded {count(len(unlisted), 'skill')} that --notes lacks, and no rate covers those: {names}. "
            "Add your own and your plugins' skills with --notes ~/.claude --notes PLUGIN/skills"
        )
    if not unknown and all(project.without_notes == project.prompts for project in found):
        warn(f"no skill, memory entry or linked file was in force, so no prompt can be judged on them. {SUPPLY_THEM}")
