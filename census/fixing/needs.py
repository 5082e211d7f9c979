"""What a study knows of one note: the turns at which it was in force, and which of them needed and missed it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from census.population.rows import public_rows
from census.population.state import State
from census.scoring import JudgedPrompt, Replayed, choosing_half
from frozen.catalogue import SKILL_PREFIX, Note
from frozen.dataset import Dataset
from frozen.errors import InputError
from frozen.events import Prompt
from joins.acts import Act
from joins.clients.interface import Client
from joins.clients.registry import client_of
from joins.reminders.projects import is_within
from joins.sessions.turns import turn_contexts
from reports.estimates.tables import Tables
from reports.wording import listed


class JudgedTurn(NamedTuple):
    """One prompt with a verdict, at which the note was in force and could have been missed.

    A turn in which it would only have done as well as another note shows nothing for or against a remedy.
    """

    prompt: JudgedPrompt
    event: Prompt
    acts: tuple[Act, ...]
    told: Note
    """The note as the agent was told of it then."""
    needed: bool
    seen: bool
    had_it_already: bool
    """Its text was in the conversation before the agent began, so the agent had no reason to load it."""

    @property
    def missed(self) -> bool:
        return self.needed and not self.seen

    @property
    def client(self) -> Client:
        return client_of(self.event.version)

    def scored(self, *, named: bool) -> Replayed:
        """For `census.scoring`: the turn under a remedy that did, or did not, bring the note up."""
        label = self.told.label
        wanted = frozenset([label] if self.needed else ())
        return Replayed(self.prompt, {label: 1.0} if named else {}, [label] if named else [], wanted)


@dataclass(frozen=True)
class NoteHistory:
    note: Note
    """As it was last offered."""
    neighbours: Sequence[Note]
    """The other notes that were offered with it then."""
    project: str
    """Of its projects on this machine, the one that missed it most. Failing that, the last to offer it."""
    client: Client
    """The last to offer it."""
    turns: Sequence[JudgedTurn]
    """Oldest first. There are none in a study with no capable judge."""

    def choosing_sessions(self, seed: int) -> set[str]:
        """Those from which a remedy is drafted. The others score it."""
        return choosing_half([turn.scored(named=False) for turn in self.turns], seed)


def find_note(name: str, labels: Collection[str]) -> str | None:
    """The label that the user means. A skill needs no prefix, and a file only the end of its path."""
    if name in labels:
        return name
    ending = name.replace("\\", "/").removeprefix("./")
    meant = [label for label in labels if label == SKILL_PREFIX + name] or sorted(
        label for label in labels if label.endswith((f"/{ending}", f":{ending}"))
    )
    if len(meant) > 1:
        raise InputError(f"'{name}' could be {listed(meant, 'or')}. Name one of them in full.")
    return meant[0] if meant else None


def unknown_name(name: str, labels: Collection[str]) -> InputError:
    nearest = get_close_matches(name, labels, n=3, cutoff=0.4)
    hint = f" The nearest are: {', '.join(nearest)}." if nearest else ""
    return InputError(f"This study has no skill, memory, file or rule called '{name}'.{hint}")


def history_of(state: State, note: Note) -> NoteHistory:
    population = state.population
    catalogues, turns = population.catalogues, _judged_turns(state, note.label)
    offering = [row for row in population.firings if note.name in row.notes]
    # A flaw can keep a note out of every listing.
    near = [row for row in population.firings if is_within(note.file or note.origin, catalogues.of(row).project)]
    last = max(offering or near or population.firings, key=lambda row: (row.time, row.id))
    misses = Counter(turn.prompt.project for turn in turns if turn.missed)
    projects = (*(project for project, _ in misses.most_common()), catalogues.of(last).project)
    return NoteHistory(
        note,
        [other for other in catalogues.of(last).notes if other.label != note.label],
        next((project for project in projects if Path(project).is_dir()), projects[-1]),
        client_of(_prompts_of(state, last.session)[last.prompt_event or ""].version),
        turns,
    )


def _prompts_of(state: State, session: str) -> dict[str, Prompt]:
    return {event.id: event for event in state.population.sessions[session].events if isinstance(event, Prompt)}


def _judged_turns(state: State, label: str) -> list[JudgedTurn]:
    """They are read off the report's own tables, so that `fix` and the report count the same needs and misses."""
    if (reported := state.reported()) is None or reported.definition.screening:
        return []
    rows, labels, _ = public_rows(state)
    if label not in labels:
        return []
    number = labels.index(label)
    tables = Tables(Dataset.of(state.files, rows, state.outcomes, state.passes), every_pair_of=number)
    view = tables.view()
    own = view.pairs_where("(needed or unneeded) and not unknown(seen)").filter(note=number)
    needs = dict(view.pairs_where("needed").drop_nulls("note").group_by("row").agg("note").iter_rows())
    population = state.population
    by_id = {row.id: row for row in population.firings}
    places = population.catalogues.places
    sessions = {by_id[tables.stored[at].id].session for at in own["row"]}
    prompts = {session: _prompts_of(state, session) for session in sessions}
    contexts = {
        session: turn_contexts(population.sessions[session], (places[session].checkout, places[session].project))
        for session in sessions
    }
    turns = []
    for at, needed, seen in own.select("row", "needed", "seen").iter_rows():
        row, position = by_id[tables.stored[at].id], tables.stored[at].notes.index(number)
        catalogue, event = population.catalogues.of(row), prompts[row.session][row.prompt_event or ""]
        wanted = frozenset(labels[other] for other in needs.get(at, ()))
        prompt = JudgedPrompt(
            row.id,
            row.session,
            catalogue.project,
            row.prompt,
            frozenset([label]),
            wanted,
            row.id in population.sensitive,
        )
        outcome = tables.outcomes[at]
        had_it = any(
            way.note == position and way.route != "subagent" and (way.seconds < 0 or position not in outcome.opened)
            for way in outcome.sightings
        )
        acts = contexts[row.session][event.id].acts
        turns.append(JudgedTurn(prompt, event, acts, catalogue.notes[position], needed, seen, had_it))
    return sorted(turns, key=lambda turn: (turn.event.time, turn.prompt.id))
