"""List what a study's agent was told of: each project's notes, and the written rules with the turns that broke them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from census.population.catalogue import Catalogues
from census.population.state import State
from frozen.catalogue import NOTE_KINDS, CataloguePart, Described, NoteKind
from frozen.firings import Firing
from frozen.passes import RULES, Pass
from reports.names import Breach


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
    unknown: dict[CataloguePart, int]
    """For `skills` and for `instructions`, the prompts at which neither the transcript nor `--notes` gives them."""
    supplied: dict[CataloguePart, int]
    """For the same two, the prompts at which `--notes` gave them."""
    left_out: list[str]
    """The notes that `catalogue.exclude` or the protocol's `[privacy]` table keeps out of the catalogue."""
    unlisted_skills: list[str]
    """Where `--notes` gave the skills: those that were loaded or typed and that it lacks, such as a plugin's."""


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
    left_out = sorted({label for catalogue in distinct for label in catalogue.left_out})
    unknown = Counter(source for row in rows for source in catalogues.of(row).unknown)
    supplied = Counter(source for row in rows for source in catalogues.of(row).supplied)
    return ProjectCatalogue(
        project=project,
        sessions=len({row.session for row in rows}),
        prompts=len(rows),
        notes={kind: sorted(label for label in kinds if kinds[label] == kind) for kind in NOTE_KINDS},
        without_notes=sum(not row.notes for row in rows),
        unknown=dict(unknown),
        supplied=dict(supplied),
        left_out=left_out,
        unlisted_skills=sorted(frozenset().union(*set(map(catalogues.unlisted_skills, rows)))),
    )


@dataclass(frozen=True)
class ListedRule:
    """A list item, a paragraph or a table's row of an instruction file, such as CLAUDE.md."""

    name: str
    """Made from its words, so it stays the same when the rest of the file changes. `rules.exclude` takes it."""
    project: str
    """The folder of the project in whose sessions it was in force."""
    file: str
    """The instruction file that holds it, or last held it."""
    line: int
    """Its first line there."""
    context: tuple[str, ...]
    """The headings above it, and whatever introduces its list."""
    text: str
    """Its words, with any code block that follows them."""
    tokens: int
    """An estimate of what it adds to every session that loads it."""
    current: bool
    """False where the latest version of its file no longer holds it."""
    scoped: bool
    """Whether it is in force only once the client has attached its file."""
    shown: str
    """Its words on one line, without Markdown, after the heading that it stands under."""
    is_sorted: bool
    """A judge has said whether it is an instruction or a description. Until then it is taken for a rule."""


def listed(state: State, *, descriptions: bool = False) -> list[ListedRule]:
    """In the order of the files. Passages that the protocol excludes, or marks as sensitive, are left out."""
    rules, books = state.written_rules, state.rulebooks
    if books.unknown_instructions:
        state.listener.note(
            f"Warning: the transcripts do not hold the instruction files of {len(books.unknown_instructions):,} "
            "prompts. To supply them, freeze again with --notes CLAUDE.md"
        )
    return [
        ListedRule(
            rule.name,
            project,
            rule.file,
            rule.line,
            rule.context,
            rule.text,
            rule.tokens,
            rule.current,
            bool(rule.scope),
            rule.shown,
            rules.is_sorted(rule),
        )
        for project, book in books.books.items()
        for rule in sorted(book.rules, key=lambda rule: (rule.file, not rule.current, rule.line))
        if not rule.divided and rules.is_rule(rule) != descriptions
    ]


def _reported(state: State) -> Pass | None:
    source = state.reported(RULES)
    return source if source and source.definition.question.per_rule else None


def rule_texts(state: State) -> list[Described]:
    """By number: each rule's file and line, and its text. Empty until the rules have been judged."""
    return [Described(rule.place, rule.shown) for rule in state.written_rules.numbered] if _reported(state) else []


def breaches(state: State) -> Iterator[Breach]:
    """Each rule that was broken while in force, as the report counts them."""
    from judging.audit import read_explanations

    if (source := _reported(state)) is None:
        return
    study, explanations = state.written_rules.public, read_explanations(state.files, source.plan)
    seals = {item.id: item.seal for item in state.written_rules.items(source.definition.question)}
    for turn in study.turns:
        verdict, explanation = source.verdict(turn.id, seals[turn.id]), explanations.get(turn.id)
        for position in verdict.broken if verdict else ():
            if (rule := study.offered[turn.project][position]) is not None and turn.counts(rule):
                yield Breach(turn.id, rule, explanation.rule_quotes.get(position, "") if explanation else "")
