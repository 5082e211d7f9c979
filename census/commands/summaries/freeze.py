"""What a freeze and a join found, in words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from census.commands.output import explain, warn
from frozen.catalogue import CataloguePart
from frozen.outcomes import UNKNOWN_BECAUSE, Unknown
from frozen.snapshots import findings_of
from reports.wording import KINDS, count

if TYPE_CHECKING:
    from census.steps.freeze import Frozen
    from census.steps.join import Joined
    from census.steps.listings import ProjectCatalogue


def unknown(reasons: Mapping[Unknown, int]) -> None:
    for reason, number in reasons.items():
        explain(f"  Outcome unknown for {number:,}: {UNKNOWN_BECAUSE[reason]}.")


def joined(summary: Joined) -> None:
    explain(f"A note was opened after {count(summary.opened, 'row')}, and none after {summary.unopened:,}.")
    if summary.seen_unopened:
        explain(f"  Of those {summary.unopened:,}, the model had a note's text anyway in {summary.seen_unopened:,}.")
    if summary.seen_unknown:
        explain(
            f"  What the model had seen is unknown for {summary.seen_unknown:,}, as an earlier version froze their "
            "transcripts. Freeze them again to add it."
        )
    unknown(summary.unknown)
    if summary.undelivered:
        explain(f"  Not delivered, and so left out of the read rates: {summary.undelivered:,}.")
    if change := summary.change:
        numbers = {
            "became opened": change.newly_opened,
            "became unopened": change.no_longer_opened,
            "became known": change.newly_known,
            "became unknown": change.newly_unknown,
            "changed in which notes were opened": change.other_notes,
            "changed in whether the name was delivered": change.delivery_changed,
        }
        changed = ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number) or "none changed"
        explain(f"  Of the {count(change.compared, 'outcome')} that an earlier version stored, {changed}.")
    if summary.off_clock:
        warn(
            f"the prompts of {count(summary.off_clock, 'firing')} are in the transcripts at another time. Check "
            "`timezone`."
        )


def frozen(freeze: Frozen) -> None:
    summary = freeze.summary
    noun = "prompt" if summary.catalogue else "firing"
    rows = count(sum(freeze.firings.values()), noun)
    explain(f"Froze {rows} as {freeze.name}." if freeze.new else f"These {rows} are frozen already, as {freeze.name}.")
    if freeze.days:
        explain(f"  Days: {freeze.days}")
    for window, number in freeze.firings.items():
        if window != "all" and (window or number):
            explain(f"  {window or 'Outside every window'}: {number:,}")
    files = count(summary.transcripts, "file")
    if summary.catalogue:
        explain(f"  Sessions: {freeze.sessions:,}, from {files}.")
    else:
        if summary.rebuilt:
            explain("  They were rebuilt from the hook's text in the transcripts.")
        explain(f"  Sessions with a transcript: {freeze.sessions_matched:,} of {freeze.sessions:,}, from {files}.")
    unknown(freeze.unknown)
    remarks = {
        "Firings of a hook, stored beside the prompts": summary.hook_firings,
        "Log rows that name no note": summary.log.without_notes,
        "Prompts that stay cut": freeze.cut,
        "Rows that repeat another exactly, and count as firings of their own": freeze.repeats,
        "Rows that are another log's firings without their ids or exact times, and count once": freeze.copies,
        f"{noun.capitalize()}s with evidence": summary.evidence,
        "Rows of fscars' read log": summary.logged_reads,
    }
    for line in (*(f"{what}: {number:,}" for what, number in remarks.items() if number), *findings_of(summary)):
        explain(f"  {line[0].upper()}{line[1:]}.")
    if freeze.unrecognised_file:
        explain(f"  {freeze.unrecognised_file} is in no known format. If it is no transcript, nothing is lost.")
    explain(f"  Ledger head, to commit or post as proof of this moment:\n  {freeze.head}")
    if not summary.transcripts:
        warn("with no transcripts, no open can be counted. Freeze again with --transcripts PATH before they expire.")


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
    kinds = [f"{len(names):,} {KINDS[kind][len(names) != 1]}" for kind, names in project.notes.items() if names]
    yield ", ".join(kinds) or "no known notes"
    if kinds and project.without_notes:
        yield f"none known at {count(project.without_notes, 'prompt')}"
    if project.supplied:
        yield f"from files on this machine at {count(max(project.supplied.values()), 'prompt')}"
    if project.left_out:
        yield f"{len(project.left_out):,} left out by the protocol"


def _say_what_is_unknown(found: Sequence[ProjectCatalogue]) -> None:
    unknown = sum((Counter(project.unknown) for project in found), Counter[CataloguePart]())
    for source, (what, flags) in _SOURCES.items():
        if unknown[source]:
            warn(
                f"{what} are unknown at {count(unknown[source], 'prompt')}: their transcripts do not hold them, and "
                f"none was found among their project's files. Supply them with {flags}"
            )
    if unlisted := sorted({skill for project in found for skill in project.unlisted_skills}):
        names = ", ".join(unlisted[:_MOST_SKILLS_NAMED]) + " and others" * (len(unlisted) > _MOST_SKILLS_NAMED)
        warn(
            f"the agent had {count(len(unlisted), 'skill')} that no known file holds: {names}. "
            "Those turns count as neither seen nor missed. Add your own and your plugins' skills with "
            "--notes ~/.claude --notes PLUGIN/skills"
        )
    if not unknown and all(project.without_notes == project.prompts for project in found):
        warn(
            "no skill, memory entry or linked file was in force, so no prompt can be judged on them. Name them with "
            "--notes: a project's folder, an instruction file, a memory index or a folder of skills."
        )
