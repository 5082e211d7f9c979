"""What a judge is given of each row of a catalogue study."""

from collections.abc import Iterator
from functools import cached_property

from census.population.union import Population
from frozen.catalogue import Note
from frozen.firings import Firing
from frozen.passes import Question, Verdict
from frozen.records import digest
from joins.catalogue.evidence import without_reading
from joins.outcomes.rebuild import by_session
from joins.paths import matches
from judging.blind import Item


def needed_items(population: Population) -> Iterator[Item]:
    """Each row that had a note in force. A note known only from sensitive rows is offered for those rows alone."""
    catalogues, sensitive = population.catalogues, population.sensitive
    offered = catalogues.offered(row for row in population.firings if row.id not in sensitive)
    offered_locally = catalogues.offered(population.firings) if sensitive else {}
    for row in population.counted:
        if row.notes:
            catalogue = (offered_locally if row.id in sensitive else offered)[catalogues.of(row).project]
            yield Item(row.id, population.seals[row.id], row.prompt, row.notes, catalogue=catalogue)


class FollowUps:
    """The items of the questions that come after `needed`, such as `applied`. They show only the needed notes."""

    def __init__(self, population: Population) -> None:
        self._population = population

    def item(self, row: Firing, question: Question, verdict: Verdict | None) -> Item | None:
        """None where the work, or the text of a needed note, is not known."""
        in_force = self._population.catalogues.of(row).notes
        notes = [in_force[position] for position in (verdict.notes if verdict else None) or ()]
        texts: list[str] = []
        if "note_texts" in question.sees:
            texts = [text for note in notes if (text := self._text(row, note))]
            if not notes or len(texts) < len(notes):
                return None
        work: str | None = ""
        if "work" in question.sees:
            evidence = self._population.evidence.get(row.id)
            work = without_reading(evidence) if evidence else None
        if work is None:
            return None
        seal = digest((self._population.seals[row.id], verdict and verdict.notes, texts, work), 12)
        return Item(row.id, seal, row.prompt, tuple(note.name for note in notes), tuple(texts), work)

    def _text(self, row: Firing, note: Note) -> str | None:
        """As the session had last loaded it by the end of this turn, or else as `--notes` supplied it."""
        for time, name, text in self._loaded.get(row.session, ()):
            if time <= row.time and (name == note.name if note.kind == "skill" else matches(note.name, name)):
                return text
        return self._population.catalogues.supplied_text(row, note)

    @cached_property
    def _loaded(self) -> dict[str, list[tuple[int, str, str]]]:
        """For each session, the time of the turn, the name and the text of what it loaded, the latest first."""
        evidence, places = self._population.evidence, self._population.catalogues.places
        loading = by_session(row for row in self._population.firings if row.id in evidence and evidence[row.id].loaded)
        return {
            session: [
                (row.time, places[session].in_project(name), text)
                for row in sorted(rows, key=lambda row: -row.time)
                for name, text in evidence[row.id].loaded.items()
            ]
            for session, rows in loading.items()
        }
