"""The written rules as the verdicts so far leave them: which passages are rules, and what each turn is asked.

A verdict stands for the rules that its turn was offered. So a later edit of the file costs no earlier turn its verdict.
"""

import typing
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from census.population.rulebooks import Rulebooks
from census.population.union import Population
from census.protocol.keys import Protocol
from frozen.catalogue import Described
from frozen.errors import InputError
from frozen.firings import Firing
from frozen.passes import (
    CHANGE_PREFIX,
    CONTRADICTION,
    DESCRIPTION,
    OVERLAP,
    RULES,
    SAME,
    SORTING,
    Pass,
    Question,
    read_trials,
)
from frozen.patterns import matcher
from frozen.records import digest
from frozen.rules import RuleFacts, RuleStudy, RuleTurn
from frozen.store import Files
from joins.rules.overlap import RulePair, alike_in_words, leaders, on_one_act
from joins.rules.rulebook import WrittenRule
from judging.audit import read_explanations
from judging.blind import Item
from judging.journal import offers_in

OfferedRules = tuple[str, ...]
"""The names of the rules that a turn is held against. A verdict gives positions in it."""


class _Study(typing.Protocol):
    """What the rules need of `State`, which in turn holds them."""

    files: Files
    protocol: Protocol

    @property
    def passes(self) -> list[Pass]: ...
    @property
    def population(self) -> Population: ...
    def reported(self, question: str) -> Pass | None: ...
    def question(self, name: str) -> Question: ...


class WrittenRules:
    def __init__(self, state: _Study, books: Rulebooks) -> None:
        self._state, self.books, self.passes = state, books, state.passes
        self._is_included = matcher(state.protocol.rules.include, "rules.include")
        self._items: dict[Question, list[Item]] = {}

    def items(self, question: Question) -> list[Item]:
        """What there is to ask, for any of the questions on written rules."""
        if question not in self._items:
            if question.name == SORTING:
                items = [self._of_passages(name) for name in self._passages]
            elif question.name == OVERLAP:
                items = [self._of_passages(*pair) for pair in self._pairs_to_compare()]
            elif question.name == RULES:
                items = self._turn_items(question)
            else:
                items = self._comparison_items(question)
            self._items[question] = sorted(items, key=lambda item: item.id)
        return self._items[question]

    # Which passages are rules.

    @cached_property
    def _passages(self) -> dict[str, WrittenRule]:
        return {rule.name: rule for rule in self._by_key.values() if not rule.divided}

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], WrittenRule]:
        """A passage that projects share is as the latest of them has it."""
        books = self.books
        by_last_use = sorted(books.books, key=lambda project: books.rows[project][-1].time)
        return {_key(rule, project): rule for project in by_last_use for rule in books.books[project].rules}

    def _of_passages(self, *names: str) -> Item:
        id = "-".join(map(self.books.public_id, names))
        return Item(id, id, "", (), passages=tuple(self._passages[name].about for name in names))

    def answers(self, question: str) -> dict[str, str]:
        """On passages, by the item's id. The first answer stands, whichever judge gave it."""
        asked = (pass_ for pass_ in reversed(self.passes) if pass_.definition.question.of_passages)
        passes = (pass_ for pass_ in asked if pass_.definition.question.name == question)
        return {verdict.id: verdict.answer for pass_ in passes for verdict in pass_.verdicts.values()}

    @cached_property
    def _kinds(self) -> dict[str, str | None]:
        answers = self.answers(SORTING)
        return {name: answers.get(self.books.public_id(name)) for name in self._passages}

    def is_sorted(self, rule: WrittenRule) -> bool:
        return self._kinds.get(rule.name) is not None

    def is_rule(self, rule: WrittenRule) -> bool:
        """A passage that is not sorted yet is taken for a rule."""
        if self._kinds.get(rule.name) == DESCRIPTION:
            return any(map(self._is_included, (rule.name, rule.text, *rule.context)))
        return not rule.divided

    def find(self, given: str) -> WrittenRule | None:
        """The rule with this name, or at this `FILE:LINE` today."""
        rules = sorted(filter(self.is_rule, self._by_key.values()), key=lambda rule: not rule.current)
        return next((rule for rule in rules if given == rule.name or f"/{rule.place}".endswith(f"/{given}")), None)

    def named(self, given: str) -> WrittenRule:
        if (rule := self.find(given)) is None:
            raise InputError(f"There is no written rule '{given}'. To list them: census rules")
        return rule

    # What each turn is asked.

    def _eligible(self, question: Question) -> list[Firing]:
        books = self.books
        rows = [row for row in books.candidates if row.id not in books.without_work]
        return [row for row in rows if row.id in books.circumstances] if question.sees_circumstances else rows

    def _item(
        self, row: Firing, question: Question, offer: OfferedRules, catalogue: tuple[Described, ...] = ()
    ) -> Item:
        work = self.books.work(row)
        before = self._state.population.turns[row.id].before if question.sees_circumstances else ()
        circumstances = self.books.circumstances[row.id] if question.sees_circumstances else ()
        shown = (before, circumstances) if question.sees_circumstances else ()
        seal = digest((row.session, row.time, row.prompt, work, offer, *shown), 12)
        return Item(row.id, seal, row.prompt, offer, (), work, catalogue, before, circumstances=circumstances)

    def _turn_items(self, question: Question) -> list[Item]:
        """New turns are all offered every rule in force at any of them, so nothing shows which was in force when."""
        books = self.books
        sample = books.first_in_seeded_order(self._eligible(question), self._state.protocol.rules.sample)
        earlier, items = self._earlier_offers(question, sample), list[Item]()
        for project, book in books.books.items():
            rows = [row for row in sample if books.project(row) == project]
            in_force = set[str]().union(*(books.in_force(row) for row in rows if row.id not in earlier))
            fresh = tuple(rule.name for rule in book.rules if rule.name in in_force and self.is_rule(rule))
            shown = {rule.name: rule.about for rule in book.rules if rule.divided or self.is_rule(rule)}
            catalogues = {
                offer: tuple(Described(name, shown[name]) for name in offer if name in shown)
                for offer in {fresh, *earlier.values()}
            }
            offers = ((row, earlier.get(row.id, fresh)) for row in rows)
            items += (self._item(row, question, offer, catalogues[offer]) for row, offer in offers if offer)
        return items

    def _earlier_offers(self, question: Question, rows: Sequence[Firing]) -> dict[str, OfferedRules]:
        """By row id, what a turn was offered when it was first planned or labelled, if it is still the same turn."""
        files, keys, offers = self._state.files, set[tuple[str, str]](), list[OfferedRules]()
        for pass_ in (*self.passes, *read_trials(files)):
            if (pass_.definition.question.name, pass_.definition.question.sees) == (question.name, question.sees):
                keys.update(key for round_ in pass_.plan.rounds for key in round_.rows)
                keys.update((verdict.id, verdict.seal) for verdict in pass_.verdicts.values())
                offers += offers_in(files, pass_.name)
        if not question.sees_circumstances:
            offers += self._offers_of_older_labels()
        asked, latest_first = {row for row, _ in keys}, list(dict.fromkeys(reversed(offers)))

        def offer_of(row: Firing) -> OfferedRules:
            return next((one for one in latest_first if (row.id, self._item(row, question, one).seal) in keys), ())

        return {row.id: offer for row in rows if row.id in asked and (offer := offer_of(row))}

    def _offers_of_older_labels(self) -> Iterator[OfferedRules]:
        """Release 1.1.0 stored no offer with a label. It offered each whole block that the project had had by then."""
        for project, book in self.books.books.items():
            so_far = accumulate(map(self.books.in_force, self.books.rows[project]), lambda had, new: had | new)
            for names in dict.fromkeys(so_far):
                yield tuple(rule.name for rule in book.rules if rule.name in names and not rule.is_part)

    def comparison(self, rule: WrittenRule) -> str:
        """The name of the question that compares the turns with this rule and those without it."""
        return CHANGE_PREFIX + self.books.public_id(rule.name)

    def sides(self, name: str, question: Question) -> tuple[list[Firing], list[Firing]]:
        """The turns to compare with the rule in force, and without: up to half a sample of each."""
        books, half = self.books, (self._state.protocol.rules.sample + 1) // 2
        projects = {books.project(row) for row in books.candidates if name in books.in_force(row)}
        rows = [row for row in self._eligible(question) if books.project(row) in projects]
        rows = [row for row in rows if name not in books.edited.get(row.session, ())]
        return (
            books.first_in_seeded_order((row for row in rows if name in books.in_force(row)), half),
            books.first_in_seeded_order((row for row in rows if name not in books.in_force(row)), half),
        )

    def _comparison_items(self, question: Question) -> list[Item]:
        if not (rule := next((one for one in self._passages.values() if self.comparison(one) == question.name), None)):
            return []
        offer, catalogue = (rule.name,), (Described(rule.name, rule.about),)
        return [self._item(row, question, offer, catalogue) for side in self.sides(rule.name, question) for row in side]

    # Which rules say the same, or the opposite.

    def _pairs_to_compare(self) -> set[RulePair]:
        """Today's rules with like words, and rules that stood together and were marked for one act."""
        books, pairs = self.books, set[RulePair]()
        for rows in books.rows.values():
            today = filter(None, map(self._passages.get, books.in_force(rows[-1])))
            pairs |= alike_in_words({rule.name: rule.text for rule in today if self.is_rule(rule)})
        if (source := self._state.reported(RULES)) and source.definition.question.per_rule:
            said = read_explanations(self._state.files, source.plan)
            for item in self.items(source.definition.question):
                if source.verdict(item.id, item.seal) and item.id in said:
                    rules = books.in_force(self._rows[item.id]) & self._passages.keys()
                    quotes = ((item.notes[at], quote) for at, quote in said[item.id].rule_quotes.items())
                    pairs.update(on_one_act({name: quote for name, quote in quotes if name in rules}))
        return pairs

    def _pairs_found(self, answer: str) -> set[tuple[int, int]]:
        """As numbers, within each project that has both."""
        names = {self.books.public_id(name): name for name in self._passages}
        found = [map(names.get, id.split("-")) for id, given in self.answers(OVERLAP).items() if given == answer]
        return {
            (numbers[first], numbers[second])
            for first, second in found
            for numbers in self._numbers.values()
            if first in numbers and second in numbers
        }

    # The rules and the turns without their text.

    @cached_property
    def _rows(self) -> dict[str, Firing]:
        return {row.id: row for row in self.books.candidates}

    @cached_property
    def _question(self) -> Question:
        source = self._state.reported(RULES)
        return source.definition.question if source else self._state.question(RULES)

    @cached_property
    def numbered(self) -> list[WrittenRule]:
        """Every rule, by its number in the study."""
        return [self._by_key[key] for key in self._number_by_key]

    @cached_property
    def _number_by_key(self) -> dict[tuple[str, str], int]:
        offered = {name for item in self.items(self._question) for name in item.notes}
        kept = (
            key for key, rule in self._by_key.items() if self.is_rule(rule) or (rule.divided and rule.name in offered)
        )
        return {key: number for number, key in enumerate(kept)}

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        """By project, and then by name."""
        known = self._number_by_key
        return {
            project: {rule.name: known[key] for rule in book.rules if (key := _key(rule, project)) in known}
            for project, book in self.books.books.items()
        }

    @cached_property
    def _leaders(self) -> dict[int, int]:
        current = {number for number, rule in enumerate(self.numbered) if rule.current}
        return leaders(self._pairs_found(SAME), current)

    @cached_property
    def public(self) -> RuleStudy:
        offers: dict[tuple[int | None, ...], int] = {}
        turns = tuple(self._turn(item, offers, self._leaders) for item in self.items(self._question))
        asked = {pass_.definition.question.name: pass_.definition.question for pass_ in self.passes}
        compared = {
            name: tuple(self._turn(item, offers, {}) for item in self.items(question))
            for name, question in asked.items()
            if question.per_rule and name != RULES
        }
        descriptions = [
            rule for rule in self._by_key.values() if rule.current and not (rule.divided or self.is_rule(rule))
        ]
        return RuleStudy(
            tuple(self._facts()),
            tuple(offers),
            turns,
            eligible=len(self._eligible(self._question)),
            unknown_instructions=len(self.books.unknown_instructions),
            without_work=len(self.books.without_work),
            excluded=sum(book.excluded for book in self.books.books.values()),
            descriptions=len(descriptions),
            description_tokens=sum(rule.tokens for rule in descriptions),
            compared=compared,
        )

    def _facts(self) -> Iterator[RuleFacts]:
        opposed = sorted(self._pairs_found(CONTRADICTION))
        for number, rule in enumerate(self.numbered):
            yield RuleFacts(
                rule.tokens,
                bool(rule.scope),
                rule.reworded,
                rule.current,
                same_as=self._leaders.get(number),
                contradicts=tuple(second for first, second in opposed if first == number),
            )

    def _turn(self, item: Item, offers: dict[tuple[int | None, ...], int], leader_of: dict[int, int]) -> RuleTurn:
        """A behaviour is in force while any of its rules is. The turn's offer is added to `offers`, if it is new."""
        row = self._rows[item.id]
        numbers = self._numbers[self.books.project(row)]
        behaviour = {name: leader_of.get(numbers[name], numbers[name]) for name in item.notes if name in numbers}

        def behaviours(names: Collection[str]) -> set[int]:
            return {number for name, number in behaviour.items() if name in names}

        return RuleTurn(
            row.id,
            offers.setdefault(tuple(map(behaviour.get, item.notes)), len(offers)),
            absent=tuple(sorted(behaviours(behaviour) - behaviours(self.books.in_force(row)))),
            edited=tuple(sorted(behaviours(self.books.edited.get(row.session, ())))),
        )


def _key(rule: WrittenRule, project: str) -> tuple[str, str]:
    """The same words in the same file are one rule, in each checkout of a repository and in the user's own file."""
    return rule.file.removeprefix(f"{project}/"), rule.name
