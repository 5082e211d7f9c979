"""The written rules of a catalogue study, and the seeded sample of turns that are judged against them."""

import heapq
from collections.abc import Iterator
from functools import cached_property

from census.population.union import Population
from census.protocol.keys import Protocol
from frozen.catalogue import Described
from frozen.draws import seeded_key
from frozen.firings import Firing
from frozen.passes import RULES
from frozen.patterns import matcher
from frozen.records import digest
from frozen.rules import RuleFacts, RuleStudy, RuleTurn
from joins.rules.edits import RuledTurn, edited_rules
from joins.rules.rulebook import Rulebook, RuleFile, WrittenRule
from judging.blind import Item


class WrittenRules:
    """Sensitive rows take no part: they have no work frozen, and a rule that only they hold stays with them."""

    def __init__(self, population: Population, protocol: Protocol) -> None:
        self._population, self._protocol = population, protocol
        self._is_excluded = matcher(protocol.rules.exclude, "rules.exclude")
        self._files: dict[str, tuple[RuleFile, ...]] = {}
        self._rows: dict[str, list[Firing]] = {}
        self.unknown_instructions: set[str] = set()
        """The counted rows at which the instruction files in force are not known."""
        for row in sorted(population.firings, key=lambda row: (row.time, row.id)):
            if row.id not in population.sensitive:
                self._add(row)
        self.books = {
            project: Rulebook((file for row in rows for file in self._files[row.id]), self._is_left_out)
            for project, rows in sorted(self._rows.items())
        }
        """By project."""

    def _add(self, row: Firing) -> None:
        project = self._project(row)
        loaded, attached = self._population.catalogues.instructions(row)
        if loaded is None:
            if row.id in self._population.human:
                self.unknown_instructions.add(row.id)
            return
        files = [RuleFile(file.path, file.text) for file in loaded if file.kind != "memory"]
        files += [RuleFile(file.path, file.text, _within(file.path, project)) for file in attached]
        self._files[row.id] = tuple(files)
        self._rows.setdefault(project, []).append(row)

    def _project(self, row: Firing) -> str:
        return self._population.catalogues.of(row).project

    def _is_left_out(self, rule: WrittenRule) -> bool:
        """Every rule goes out with every request, so a sensitive one cannot be among them."""
        is_private = self._population.is_sensitive_entry(Described(rule.file, rule.about))
        return is_private or any(map(self._is_excluded, (rule.name, rule.file, rule.text, *rule.context)))

    @cached_property
    def _candidates(self) -> list[Firing]:
        """The counted human turns of the projects that have rules."""
        ruled = (rows for project, rows in self._rows.items() if self.books[project].rules)
        return [row for rows in ruled for row in rows if row.id in self._population.human]

    def _work(self, row: Firing) -> str:
        evidence = self._population.evidence.get(row.id)
        return (evidence.work if evidence else None) or ""

    @cached_property
    def without_work(self) -> set[str]:
        return {row.id for row in self._candidates if not self._work(row)}

    @cached_property
    def sample(self) -> list[Firing]:
        """The first turns of a seeded order, so a larger sample begins with the smaller one."""
        eligible = (row for row in self._candidates if row.id not in self.without_work)
        size, seed = self._protocol.rules.sample, self._protocol.seed
        return heapq.nsmallest(size, eligible, key=lambda row: seeded_key(row.id, seed, RULES))

    @cached_property
    def items(self) -> list[Item]:
        """Each turn is offered its project's rules of every period, so nothing shows which were in force.

        A rule that a verdict leaves out did not apply. So the verdict lapses when the project gains or loses a rule.
        """
        names = {project: tuple(rule.name for rule in book.rules) for project, book in self.books.items()}
        offered = {
            project: tuple(Described(rule.name, rule.about) for rule in book.rules)
            for project, book in self.books.items()
        }
        items = []
        for row in sorted(self.sample, key=lambda row: row.id):
            project, work = self._project(row), self._work(row)
            seal = digest((row.session, row.time, row.prompt, work, names[project]), 12)
            items.append(Item(row.id, seal, row.prompt, names[project], work=work, catalogue=offered[project]))
        return items

    @cached_property
    def numbered(self) -> list[WrittenRule]:
        """Every rule, by its number in the study. One that projects share is as the latest of them has it."""
        return list(self._by_key.values())

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], WrittenRule]:
        by_last_use = sorted(self.books, key=lambda project: self._rows[project][-1].time)
        return {_key(rule, project): rule for project in by_last_use for rule in self.books[project].rules}

    @cached_property
    def _numbers(self) -> dict[str, tuple[int, ...]]:
        number = {key: at for at, key in enumerate(self._by_key)}
        return {
            project: tuple(number[_key(rule, project)] for rule in book.rules) for project, book in self.books.items()
        }

    @cached_property
    def public(self) -> RuleStudy:
        """The rules and the sample without their text."""
        facts = (RuleFacts(rule.tokens, bool(rule.scope), rule.reworded, rule.current) for rule in self.numbered)
        turns = (turn for number, project in enumerate(self.books) for turn in self._turns(number, project))
        return RuleStudy(
            tuple(facts),
            tuple(self._numbers.values()),
            tuple(sorted(turns, key=lambda turn: turn.id)),
            eligible=len(self._candidates) - len(self.without_work),
            unknown_instructions=len(self.unknown_instructions),
            without_work=len(self.without_work),
            excluded=sum(book.excluded for book in self.books.values()),
        )

    def _turns(self, number: int, project: str) -> Iterator[RuleTurn]:
        if not (sampled := [row for row in self.sample if self._project(row) == project]):
            return
        book, numbers, rows = self.books[project], self._numbers[project], self._rows[project]
        in_force = {files: book.in_force(files) for files in {self._files[row.id] for row in rows}}
        history = [RuledTurn(row.session, row.time, in_force[self._files[row.id]], self._work(row)) for row in rows]
        events = {session: timeline.events for session, timeline in self._population.sessions.items()}
        edited = edited_rules(book.rules, history, events)
        for row in sampled:
            absent = (rule for at, rule in enumerate(numbers) if at not in in_force[self._files[row.id]])
            own_edits = (numbers[at] for at in edited.get(row.session, ()))
            yield RuleTurn(row.id, number, tuple(sorted(absent)), tuple(sorted(own_edits)))


def _key(rule: WrittenRule, project: str) -> tuple[str, str]:
    """The same words in the same file are one rule, in each checkout of a repository and in the user's own file."""
    return rule.file.removeprefix(f"{project}/"), rule.name


def _within(path: str, project: str) -> str:
    """The path from the project's folder. A file elsewhere keeps only its name, since folders are private."""
    return path.removeprefix(f"{project}/") if path.startswith(f"{project}/") else path.rpartition("/")[2]
