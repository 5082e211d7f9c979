"""A study as it stands: its files, its protocol, and what follows from them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from census.listener import Listener
from census.population.groups import Groups
from census.population.union import Population
from census.protocol.file import is_recorded
from census.protocol.keys import PROTOCOL, Protocol
from frozen import ledger, older
from frozen.dataset import RESULTS, read_outcomes
from frozen.errors import InputError
from frozen.outcomes import JOIN_RULES, OUTCOMES, Outcome
from frozen.passes import APPLIED, CHANGE_PREFIX, RELEVANCE, Pass, Question, read_passes, reported_pass
from frozen.records import digest
from frozen.snapshots import snapshots
from frozen.store import Files
from judging.questions import BUILT_IN, DEPARTURE, NEEDED, ON_PASSAGES, WRITTEN_RULES

if TYPE_CHECKING:
    from census.population.rulebooks import Rulebooks
    from census.population.rules import WrittenRules


@dataclass
class State:
    files: Files
    protocol: Protocol
    listener: Listener = field(default_factory=Listener)
    join_rules: int = field(default_factory=lambda: JOIN_RULES)
    """Outcomes made under other rules are stale. Only `verify` looks at a study under the rules of its day."""

    def __post_init__(self) -> None:
        self._passes: tuple[str, list[Pass]] | None = None
        self._written_rules: WrittenRules | None = None

    @cached_property
    def population(self) -> Population:
        if not (frozen := snapshots(self.files)):
            raise InputError(
                "Nothing is frozen in this study yet. Run: census run --transcripts claude "
                "(name a hook's log too, if you have one)"
            )
        return Population(frozen, self.protocol)

    @property
    def of_catalogue(self) -> bool:
        """Whether the rows are human prompts with their catalogue, and not a hook's firings."""
        return any(snapshot.summary.catalogue for snapshot in snapshots(self.files))

    @cached_property
    def groups(self) -> Groups:
        return Groups(self.population, self.protocol.log.groups)

    @cached_property
    def rulebooks(self) -> Rulebooks:
        from census.population.rulebooks import Rulebooks

        if not self.of_catalogue:
            raise InputError(
                "Written rules are judged on every human prompt, and this study's rows are a hook's firings. Start "
                "another: census freeze --transcripts claude --catalogue --evidence --study rules-study"
            )
        return Rulebooks(self.population, self.protocol)

    @property
    def written_rules(self) -> WrittenRules:
        from census.population.rules import WrittenRules

        if self._written_rules is None or self._written_rules.passes is not self.passes:
            self._written_rules = WrittenRules(self, self.rulebooks)
        return self._written_rules

    def question(self, name: str) -> Question:
        """The question as this study puts it today. In a catalogue study, relevance is also called `needed`.

        A written rule's name stands for the question that compares the turns with that rule and those without it.
        """
        if self.of_catalogue and name in (RELEVANCE, "needed"):
            return replace(NEEDED, text=self.protocol.judge.question or NEEDED.text)
        if name not in self.protocol.design.questions:
            if name.startswith("rule-"):
                return replace(WRITTEN_RULES, name=self.written_rules.comparison(self.written_rules.named(name)))
            if name.startswith(CHANGE_PREFIX) and self.reported(name):
                return replace(WRITTEN_RULES, name=name)
            if name in ON_PASSAGES:
                return ON_PASSAGES[name]
        question = self.protocol.question(name)
        if self.of_catalogue and name == APPLIED:
            return DEPARTURE if question == BUILT_IN[APPLIED] else replace(DEPARTURE, text=question.text)
        return question

    @property
    def passes(self) -> list[Pass]:
        changes = [entry for entry in self.files.entries if entry.step in ("plan", "judge", "label")]
        if self._passes is None or self._passes[0] != ledger.head(changes):
            self._passes = None
            self._passes = ledger.head(changes), read_passes(self.files)
        return self._passes[1]

    def named_pass(self, name: str) -> Pass:
        for pass_ in self.passes:
            if pass_.name == name:
                return pass_
        raise InputError(f"There is no pass or label file called '{name}'. The passes are: {self._pass_names}.")

    @property
    def _pass_names(self) -> str:
        return ", ".join(pass_.name for pass_ in self.passes) or "none yet"

    def reported(self, question: str = RELEVANCE) -> Pass | None:
        named = self.protocol.design.reported_passes.get(question)
        pass_ = reported_pass(self.passes, question, named)
        if named and (pass_ is None or pass_.name != named):
            raise InputError(
                f"{PROTOCOL} names '{named}' as the pass on {question}, and the passes are: {self._pass_names}."
            )
        return pass_

    def stays_reported(self, reported: Pass) -> bool:
        """Whether the report stays on this pass when another judge finishes one."""
        named = reported.definition.question.name in self.protocol.design.reported_passes
        return named or (reported.finished_at is not None and not reported.definition.screening)

    @property
    def protocol_recorded(self) -> bool:
        return is_recorded(self.files, self.protocol)

    @property
    def snapshot_hashes(self) -> dict[str, str]:
        return {f"frozen/{snapshot.name}": snapshot.hash for snapshot in self.population.snapshots}

    @property
    def join_inputs(self) -> dict[str, str]:
        rules = {"rules": digest(self.protocol.join), "join_rules": str(self.join_rules)}
        return rules | self.snapshot_hashes | self._catalogue_inputs

    @cached_property
    def _catalogue_inputs(self) -> dict[str, str]:
        """An outcome gives each note by its position, which moves when the protocol leaves another note out.

        The ledger publishes the hash. The sessions' ids are in it, so that it confirms nobody's guess at a pattern.
        """
        protocol, pattern = self.protocol, self.protocol.log.note_pattern
        any_rule = protocol.catalogue.exclude or protocol.privacy.prompts or protocol.privacy.paths or pattern
        if not (any_rule and self.of_catalogue and self.join_rules == JOIN_RULES):
            return {}
        rows = [(row.session, self.population.catalogues.of(row).left_out_at) for row in self.population.firings]
        return {"catalogues": digest((rows, pattern))}

    @property
    def joined(self) -> bool:
        entry = ledger.latest(self.files.entries, "join")
        return entry is not None and older.join_inputs(entry) == self.join_inputs and self.files.intact([OUTCOMES])

    @property
    def outcomes(self) -> dict[str, Outcome]:
        """Empty where they are not computed, or not from today's snapshots and rules."""
        return read_outcomes(self.files) if self.joined else {}

    @property
    def reported_on(self) -> bool:
        """The last step was a report, under today's protocol."""
        last = bool(self.files.entries) and self.files.entries[-1].step == "report"
        return last and self.protocol_recorded and self.files.fetch(RESULTS) is not None
