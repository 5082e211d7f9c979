"""What a catalogue study holds, project by project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from census.population.catalogue import Catalogues
from census.population.state import State
from frozen.catalogue import NOTE_KINDS, NoteKind, Source
from frozen.firings import Firing


@dataclass(frozen=True)
class ProjectCatalogue:
    """One project's human prompts, and the notes that were in force at them."""

    project: str
    """Its main folder, on the machine that wrote the transcripts."""
    sessions: int
    """Its sessions with a human prompt, in its worktrees and subfolders too."""
    prompts: int
    """Its human prompts, inside a window or not."""
    notes: dict[NoteKind, list[str]]
    """For `skill`, `memory` and `link`, the names of the notes that were ever in force."""
    without_notes: int
    """The prompts at which no note is known to have been in force. They are not judged."""
    unknown: dict[Source, int]
    """For `skills` and for `instructions`, the prompts at which neither the transcript nor `--notes` gives them."""
    supplied: dict[Source, int]
    """For the same two, the prompts at which `--notes` gave them."""
    left_out: list[str]
    """The notes that `catalogue.exclude` or the protocol's `[privacy]` table keeps out of the catalogue."""


def projects(state: State) -> list[ProjectCatalogue]:
    """The one with the most prompts first. Empty for a study of a hook's firings."""
    if not state.of_catalogue:
        return []
    population = state.population
    by_project: dict[str, list[Firing]] = {}
    for row in population.firings:
        by_project.setdefault(population.catalogues.of(row).project, []).append(row)
    described = (_describe(project, rows, population.catalogues) for project, rows in by_project.items())
    return sorted(described, key=lambda project: (-project.prompts, project.project))


def _describe(project: str, rows: Sequence[Firing], catalogues: Catalogues) -> ProjectCatalogue:
    distinct = catalogues.by_last_use(rows)
    kinds = {note.label: note.kind for catalogue in distinct for note in catalogue.notes}
    return ProjectCatalogue(
        project,
        len({row.session for row in rows}),
        len(rows),
        {kind: sorted(label for label in kinds if kinds[label] == kind) for kind in NOTE_KINDS},
        sum(not row.notes for row in rows),
        dict(Counter(source for row in rows for source in catalogues.of(row).unknown)),
        dict(Counter(source for row in rows for source in catalogues.of(row).supplied)),
        sorted({label for catalogue in distinct for label in catalogue.left_out}),
    )
