"""Compare wordings of a question, or judges, with a person's labels on rows that are set aside for the purpose."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from msgspec.structs import replace

from census.options import JudgeOptions
from census.population.state import State
from census.steps.judge_choice import spec_and_url
from census.steps.judge_plan import PlannedPass
from census.steps.labels import Labelling
from census.steps.next_commands import label_command
from census.steps.shown import mark_shown
from census.steps.trial_scores import Candidate, Tried, score
from frozen.errors import InputError
from frozen.passes import RELEVANCE, UNSURE, Definition, Pass, read_trials
from frozen.records import digest
from frozen.store import Store
from frozen.trials import TrialFacts
from judging.asking import DryRun
from judging.judges.local import DEFAULT_THRESHOLD
from judging.judges.registry import KINDS, split_spec

MOST_VARIANTS = 12


@dataclass(frozen=True)
class TrialOptions:
    """What a trial compares with the reported pass. With nothing named, it shows what has been tried so far."""

    _: KW_ONLY
    wordings: Sequence[str] = ()
    """Other texts of the question. Each is put to each remote judge, and so is the present text."""
    judges: Sequence[str] = ()
    """Specs, as for `JudgeOptions.judge`. By default, the judge that `Study.judge` would use."""
    thresholds: Sequence[float] = ()
    """Other thresholds for each local judge, which does not read the question."""
    rater: str | None = None
    """Whose labels to compare with. By default, those of the first person who labelled the trial's rows."""
    question: str = RELEVANCE
    """The name of the question."""

    def __post_init__(self) -> None:
        if isinstance(self.wordings, str) or isinstance(self.judges, str):
            raise InputError("A trial's wordings and judges are lists. Put a single one in a list too.")
        if not all(wording.strip() for wording in self.wordings):
            raise InputError("--wording is empty. Give the whole question, in quotes.")
        if not all(-1 <= threshold <= 1 for threshold in self.thresholds):
            raise InputError("--threshold is a cosine similarity, between -1 and 1.")
        for spec in self.judges:
            split_spec(spec)


@dataclass(frozen=True)
class TrialPlan:
    """What a trial would send."""

    rows: int
    """Rows with a person's label."""
    variants: dict[str, DryRun]
    """By its description, each variant that is asked. One whose answers are stored has no rows left to send."""
    hash: str
    """For `JudgeOptions.plan`. It covers every variant."""


class _Variant(NamedTuple):
    options: JudgeOptions
    definition: Definition


def _in_effect(threshold: float | None) -> float:
    return DEFAULT_THRESHOLD if threshold is None else threshold


def describe(definition: Definition, present: str) -> str:
    """`present` is the wording in use, which goes without saying."""
    threshold = f" at {_in_effect(definition.threshold):g}" if definition.screening else ""
    reworded = definition.question.text != present and not definition.screening
    return definition.judge + threshold + (f', "{definition.question.text}"' if reworded else "")


class Trial:
    """A trial that is planned and not yet asked."""

    def __init__(self, state: State, store: Store, trial: TrialOptions, options: JudgeOptions) -> None:
        self._state, self._store, self._options = state, store, options
        self._labelling = labelling = Labelling(state, store, trial.question, None, trial=True)
        self._question = labelling.question
        self._rater = self._choose_rater(trial.rater)
        self._labels = {row: label for row, label in labelling.labels_of(self._rater).items() if label.answer != UNSURE}
        self._items = [item for item in labelling.rows if item.id in self._labels]
        if not self._items:
            raise InputError(f"'{self._rater.judge}' has decided none of the trial's rows. {self._how_to_label()}")
        reported = state.reported(self._question.name)
        self._stored = [reported] if reported and reported.definition.by == "model" else []
        if not (trial.wordings or trial.judges or trial.thresholds or options.judge):
            self._stored += [pass_ for pass_ in self._earlier() if not pass_.definition.imported]
            variants = [] if self._stored else self._variants(trial)
        else:
            variants = self._variants(trial)
        self._asked: list[_Variant] = []
        for variant in variants:
            paid = self._pass_like(variant.definition)
            if paid is None:
                self._asked.append(variant)
            elif paid not in self._stored:
                self._stored.append(paid)
        if options.plan is not None and (actual := self.dry_run().hash) != options.plan:
            raise InputError(
                f"The plan's hash is {actual}, not {options.plan}, so nothing was sent. "
                "See the present plan with --dry-run."
            )

    def _earlier(self) -> list[Pass]:
        trials = read_trials(self._store)
        return [pass_ for pass_ in trials if pass_.definition.question.name == self._question.name]

    def _how_to_label(self) -> str:
        return f"First run: {label_command('YOU', self._question.name, trial=True)}"

    def _choose_rater(self, name: str | None) -> Definition:
        """A person's labels come before a demo's constructed ones."""
        raters = sorted(self._labelling.known_raters(), key=lambda rater: rater.by != "human")
        named = [rater for rater in raters if name is None or rater.judge.casefold() == name.casefold()]
        if not named:
            who = "Nobody has" if name is None else f"'{name}' has not"
            raise InputError(f"{who} labelled the rows for a trial. {self._how_to_label()}")
        # A change of wording begins a new pass, so one rater may have several.
        return [rater for rater in named if (rater.judge, rater.by) == (named[0].judge, named[0].by)][-1]

    def _variants(self, trial: TrialOptions) -> list[_Variant]:
        """Each with its judge's public name. Planning them here refuses a bad one before any is paid for."""
        variants: dict[tuple[str | None, Definition], _Variant] = {}
        for options, definition in self._combinations(trial):
            named = PlannedPass(self._state, self._store, options, definition, self._items).definition
            variants.setdefault((options.judge, named), _Variant(options, named))
        screening = {variant.definition.screening for variant in variants.values()}
        if trial.wordings and False not in screening:
            raise InputError(
                "The local judge does not read the question, so every wording would give the same answers. "
                "Name another with --judge, or try --threshold."
            )
        if trial.thresholds and True not in screening:
            raise InputError("--threshold is for the local judge. Add --judge local.")
        if len(variants) > MOST_VARIANTS:
            raise InputError(f"That makes {len(variants)} variants, past the limit of {MOST_VARIANTS}. Name fewer.")
        return list(variants.values())

    def _combinations(self, trial: TrialOptions) -> Iterator[_Variant]:
        settings, like = self._state.protocol.judge, self._labelling.blinding
        present = replace(like, seed=self._state.protocol.seed, imported=False, effort=settings.effort)
        specs = [*filter(None, [self._options.judge]), *trial.judges]
        remote_kinds = {kind for kind, _ in map(split_spec, specs) if not KINDS[kind].load().screening}
        if self._options.base_url and len(remote_kinds) > 1:
            raise InputError(
                "--base-url would take every judge, and its key, to one address. Try the judge that is there by "
                "itself first. Its URL is then remembered, and you can name them all without --base-url."
            )
        for spec in specs or [spec_and_url(self._state, self._options, present)[0]]:
            options = dataclasses.replace(self._options, judge=spec, plan=None)
            if KINDS[split_spec(spec)[0]].load().screening:
                options = dataclasses.replace(options, base_url=None, batch_api=False)
                others = (other for other in trial.thresholds if other != _in_effect(settings.threshold))
                for threshold in (settings.threshold, *others):
                    yield _Variant(options, replace(present, threshold=threshold))
            else:
                for text in (self._question.text, *map(str.strip, trial.wordings)):
                    yield _Variant(options, replace(present, question=replace(self._question, text=text)))

    def _is_answered(self, pass_: Pass) -> bool:
        withheld = self._state.population.sensitive if pass_.definition.remote else ()
        return all(pass_.verdict(item.id, item.seal) or item.id in withheld for item in self._items)

    def _pass_like(self, definition: Definition) -> Pass | None:
        """A whole pass that has asked just this already, so that it is not paid for twice."""
        wanted = replace(definition, trial=False)
        alike = (pass_ for pass_ in self._state.passes if pass_.definition == wanted)
        return next((pass_ for pass_ in alike if self._is_answered(pass_)), None)

    def _planned(self, variant: _Variant) -> PlannedPass:
        """Planned afresh for each use, since a new trial takes the first free name."""
        return PlannedPass(self._state, self._store, variant.options, variant.definition, self._items)

    def dry_run(self) -> TrialPlan:
        plans = {
            describe(variant.definition, self._question.text): self._planned(variant).dry_run()
            for variant in self._asked
        }
        return TrialPlan(len(self._items), plans, digest([plan.hash for plan in plans.values()], 16))

    def run(self) -> Tried:
        state, store, budget = self._state, self._store, self._options.budget()
        answered = [pass_.definition for pass_ in self._earlier() if self._is_answered(pass_)]
        if any(variant.definition not in answered for variant in self._asked):
            compared = [*(pass_.definition for pass_ in self._stored), *(each.definition for each in self._asked)]
            hashes = tuple(digest(replace(definition, trial=False), 12) for definition in compared)
            store.commit("trial", facts=TrialFacts(self._question.name, len(self._items), hashes))
        judged = [self._planned(variant).run(budget) for variant in self._asked]
        by_name = {pass_.name: pass_ for pass_ in self._earlier()}
        # A variant whose rows are all withheld has stored nothing. One that is asked replaces a pass that lacks rows.
        tried = [by_name[each.name] for each in judged if each.name in by_name]
        fresh = [replace(pass_.definition, trial=False) for pass_ in tried]
        passes = [*(pass_ for pass_ in self._stored if pass_.definition not in fresh), *tried]
        for each in judged:
            if each.unjudged or each.withheld:
                why = f" The last rejection: {each.last_rejection}." if each.unjudged else ""
                state.listener.note(
                    f"{each.judge}: {each.withheld:,} rows are withheld as sensitive, and {each.unjudged:,} have no "
                    f"verdict.{why}"
                )
        mark_shown(state, "trial", (item.id for item in self._items), self._question.name)
        candidates = [Candidate(pass_, describe(pass_.definition, self._question.text)) for pass_ in passes]
        spent = None if any(each.spent is None and each.requests for each in judged) else budget.spent
        return score(state, self._rater, self._items, self._labels, candidates, spent)
