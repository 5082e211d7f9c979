"""What the snapshots say of written rules: each project's passages, when each was in force, and the turns to judge."""

import heapq
from collections.abc import Iterable
from functools import cached_property

from census.population.union import Population
from census.protocol.keys import Protocol
from frozen.catalogue import Described
from frozen.draws import seeded_key
from frozen.events import Prompt
from frozen.firings import Firing
from frozen.passes import RULES
from frozen.patterns import matcher
from frozen.records import digest
from frozen.snapshots import firings_by_snapshot
from joins.outcomes.rebuild import by_session
from joins.rules.edits import RuledTurn, edited_rules
from joins.rules.rulebook import Rulebook, RuleFile, WrittenRule


class Rulebooks:
    """Sensitive rows take no part: they have no work frozen, and a rule that only they hold stays with them."""

    def __init__(self, population: Population, protocol: Protocol) -> None:
        self._population, self._protocol = population, protocol
        self._is_excluded = matcher(protocol.rules.exclude, "rules.exclude")
        self._files: dict[str, tuple[RuleFile, ...]] = {}
        self._names: dict[tuple[str, tuple[RuleFile, ...]], frozenset[str]] = {}
        self.rows: dict[str, list[Firing]] = {}
        """By project, in the order of time: the rows whose instruction files are known."""
        self.unknown_instructions: set[str] = set()
        """The counted rows at which the instruction files in force are not known."""
        for row in sorted(population.firings, key=lambda row: (row.time, row.id)):
            if row.id not in population.sensitive:
                self._add(row)
        self.books = {
            project: Rulebook((file for row in rows for file in self._files[row.id]), self._is_left_out)
            for project, rows in sorted(self.rows.items())
        }
        """By project."""

    def _add(self, row: Firing) -> None:
        project = self.project(row)
        loaded, attached = self._population.catalogues.instructions(row)
        if loaded is None:
            if row.id in self._population.human:
                self.unknown_instructions.add(row.id)
            return
        files = [RuleFile(file.path, file.text) for file in loaded if file.kind != "memory"]
        files += [RuleFile(file.path, file.text, _within(file.path, project)) for file in attached]
        self._files[row.id] = tuple(files)
        self.rows.setdefault(project, []).append(row)

    def project(self, row: Firing) -> str:
        return self._population.catalogues.of(row).project

    def _is_left_out(self, rule: WrittenRule) -> bool:
        """Every rule goes out with every request, so a sensitive one cannot be among them."""
        is_private = self._population.is_sensitive_entry(Described(rule.file, rule.about))
        return is_private or any(map(self._is_excluded, (rule.name, rule.file, rule.text, *rule.context)))

    def in_force(self, row: Firing) -> frozenset[str]:
        """The names of the passages that the row's instruction files held."""
        project, files = key = self.project(row), self._files[row.id]
        if key not in self._names:
            book = self.books[project]
            self._names[key] = frozenset(book.rules[at].name for at in book.in_force(files))
        return self._names[key]

    def public_id(self, name: str) -> str:
        """What a text-free file calls a passage. Its name would let anyone test a guess at its words."""
        return digest((self._salt, name), 10)

    @cached_property
    def _salt(self) -> list[tuple[str, int]]:
        """The session and the time of the first row that was frozen, which are never published."""
        frozen = (row for held in self._population.snapshots for row in firings_by_snapshot([held])[0])
        return next(([(row.session, row.time)] for row in frozen), [])

    def work(self, row: Firing) -> str:
        evidence = self._population.evidence.get(row.id)
        return (evidence.work if evidence else None) or ""

    @cached_property
    def candidates(self) -> list[Firing]:
        """The counted human prompts of the projects that have instruction files."""
        ruled = (rows for project, rows in self.rows.items() if self.books[project].rules)
        return [row for rows in ruled for row in rows if row.id in self._population.human]

    @cached_property
    def without_work(self) -> set[str]:
        return {row.id for row in self.candidates if not self.work(row)}

    def first_in_seeded_order(self, rows: Iterable[Firing], size: int) -> list[Firing]:
        """A larger sample begins with the smaller one."""
        return heapq.nsmallest(size, rows, key=lambda row: seeded_key(row.id, self._protocol.seed, RULES))

    @cached_property
    def edited(self) -> dict[str, set[str]]:
        """By session, the names of the rules that it added, changed or removed."""
        events = {session: timeline.events for session, timeline in self._population.sessions.items()}
        edited: dict[str, set[str]] = {}
        for project, book in self.books.items():
            rows = self.rows[project]
            in_force = {files: book.in_force(files) for files in {self._files[row.id] for row in rows}}
            history = [RuledTurn(row.session, row.time, in_force[self._files[row.id]], self.work(row)) for row in rows]
            for session, positions in edited_rules(book.rules, history, events).items():
                edited[session] = {book.rules[at].name for at in positions}
        return edited

    @cached_property
    def circumstances(self) -> dict[str, tuple[str, ...]]:
        """For each row that starts a turn, what a judge of its work should know besides.

        A prompt that arrived in the middle of such a turn is told here. As a row it would count the same acts twice.
        """
        population, told = self._population, dict[str, tuple[str, ...]]()
        for session, rows in by_session(self.candidates).items():
            timeline, by_prompt = population.sessions[session], {row.prompt_event: row for row in rows}
            branch = next((span.branch for span in timeline.spans if span.main), None)
            turn: str | None = None
            for prompt in (event for event in timeline.events if isinstance(event, Prompt)):
                row, branch = by_prompt.get(prompt.id), prompt.branch or branch
                turn = turn if prompt.continues_turn else None
                if row and turn:
                    told[turn] += (f"While the agent worked, the person added: {row.prompt}",)
                elif row:
                    turn, told[row.id] = row.id, self._at_the_start(prompt, branch)
        return told

    def _at_the_start(self, prompt: Prompt, branch: str | None) -> tuple[str, ...]:
        told = []
        if branch and branch != "HEAD" and not self._population.privacy.is_private_text(branch):
            told.append(f"When the prompt came, the session's own folder was on the git branch {branch}.")
        if prompt.interrupted:
            told.append("The person interrupted the agent, so the work ends before it was finished.")
        return tuple(told)


def _within(path: str, project: str) -> str:
    """The path from the project's folder. A file elsewhere keeps only its name, since folders are private."""
    return path.removeprefix(f"{project}/") if path.startswith(f"{project}/") else path.rpartition("/")[2]
