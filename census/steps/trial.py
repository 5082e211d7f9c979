"""Compare wordings of a question, or judges, with a person's labels on rows that are set aside for the purpose."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from census.options import JudgeOptions
from census.population.state import State
from census.steps.agree import Side, differ, side_of
from census.steps.judge_plan import PlannedPass, spec_and_url
from census.steps.labels import Labelling
from census.steps.next_commands import label_command
from census.steps.shown import mark_shown
from frozen.errors import InputError, Stopped
from frozen.passes import NO, RELEVANCE, UNSURE, YES, Definition, Pass, TrialFacts, read_trials
from frozen.records import digest
from frozen.store import Store
from judging.asking import DryRun
from judging.audit import read_explanations
from judging.blind import Item
from judging.journal import GivenLabel
from judging.judges.local import DEFAULT_THRESHOLD
from judging.judges.registry import KINDS, split_spec
from reports.estimates.estimator import generator
from reports.stats.agreement import confusion, mcnemar
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rare_classes import guarded_kappa
from reports.stats.rates import rate


class Candidate(NamedTuple):
    pass_: Pass
    description: str


@dataclass(frozen=True)
class Variant:
    """One judge with one wording or threshold, against the person's labels."""

    name: str
    """The trial that holds its answers, or the pass that had them already."""
    description: str
    """Its judge, with any threshold, and its wording where that is not the present one."""
    agree: int
    """Rows on which it gives the person's answer."""
    agreement: Interval
    """Their share of the compared rows, with 95% limits that allow for rows from one session."""
    kappa: Interval
    """Cohen's kappa with the person."""
    same_choice: int | None
    """Rows on which it also chooses the same notes, or marks the same rules. None for a question with fixed answers."""
    gained: int
    """Rows on which it agrees with the person and the first variant does not.

    With a catalogue or written rules, that takes the same choice, and otherwise the same answer.
    """
    lost: int
    """Rows on which the first variant agrees with the person, in that sense, and this one does not."""
    p: float | None
    """McNemar's exact test of `gained` against `lost`, not adjusted for the number of variants. None for the first."""
    cost_per_thousand: float | None
    """Dollars for 1,000 rows, at the rate that it has cost so far. None where the price is not known."""


@dataclass(frozen=True)
class TrialRow:
    """A row on which some variant differs from the person."""

    id: str
    """As `census export` gives it."""
    prompt: str
    """As it is frozen."""
    person: Side
    """The person's label."""
    variants: list[Side]
    """In the order of `Tried.variants`, each with its reason."""


@dataclass(frozen=True)
class Tried:
    """The result of a trial."""

    question: str
    """The name of the question."""
    rater: str
    """Whose labels the variants are compared with."""
    by: str
    """`human`, or `construction` for a demo's labels."""
    rows: int
    """Rows that the person and every variant answered. Every figure is of these."""
    left_out: int
    """Labelled rows that some variant did not answer, as when they are withheld as sensitive."""
    variants: list[Variant]
    """The reported pass comes first, where there is one."""
    disagreements: list[TrialRow]
    """In the order in which the rows were labelled."""
    spent: float | None
    """Dollars that this call spent. None where the price is not known."""


def score(
    state: State,
    rater: Definition,
    labelled: Sequence[Item],
    labels: Mapping[str, GivenLabel],
    candidates: Sequence[Candidate],
    spent: float | None,
) -> Tried:
    question, seed = rater.question, state.protocol.seed
    candidates = [each for each in candidates if any(each.pass_.verdict(item.id, item.seal) for item in labelled)]
    items = [item for item in labelled if all(each.pass_.verdict(item.id, item.seal) for each in candidates)]
    if not candidates or not items:
        raise Stopped("No row was answered by every variant, so there is nothing to compare.")
    person = [side_of(item, labels[item.id], question, None) for item in items]
    sides = []
    for pass_, _ in candidates:
        words = read_explanations(state.files, pass_.plan, labels.keys())
        sides.append([side_of(item, pass_.verdicts[item.id], question, words.get(item.id)) for item in items])

    classes = list(dict.fromkeys((*(question.answers or (NO, YES)), *(x.answer for each in sides for x in each))))
    truth, *answers = (np.array([classes.index(side.answer) for side in each]) for each in (person, *sides))
    sessions = {firing.id: firing.session for firing in state.population.counted if firing.id in labels}
    session = np.unique([sessions[item.id] for item in items], return_inverse=True)[1]
    chooses = question.per_rule or not question.answers
    same_answer = [said == truth for said in answers]
    same_choice = [np.array([not differ(*pair) for pair in zip(own, person, strict=True)]) for own in sides]
    # The rates of a catalogue count notes or rules, so a yes with the wrong ones is no success.
    successes = same_choice if question.has_catalogue else same_answer
    variants = []
    for number, (candidate, said, right) in enumerate(zip(candidates, answers, same_answer, strict=True)):
        table = confusion(successes[0].astype(np.int64), successes[number].astype(np.int64), 2)
        variants.append(
            Variant(
                name=candidate.pass_.name,
                description=candidate.description,
                agree=int(right.sum()),
                agreement=rate(Counts.of(session, right, np.ones_like(right), len(session))),
                kappa=guarded_kappa(session, said, truth, generator(seed, "kappa")),
                same_choice=int(same_choice[number].sum()) if chooses else None,
                gained=int(table[0, 1]),
                lost=int(table[1, 0]),
                p=mcnemar(table) if number else None,
                cost_per_thousand=_cost_per_thousand(candidate.pass_),
            )
        )
    disagreements = [
        TrialRow(item.id, item.prompt, label, said_of_row)
        for item, label, *said_of_row in zip(items, person, *sides, strict=True)
        if any(differ(label, side) for side in said_of_row)
    ]
    left_out = len(labelled) - len(items)
    return Tried(question.name, rater.judge, rater.by, len(items), left_out, variants, disagreements, spent)


def _cost_per_thousand(pass_: Pass) -> float | None:
    if pass_.definition.screening:
        return 0
    costs = [usage.cost for usage in pass_.tally.models.values() if usage.cost is not None]
    return 1000 * sum(costs) / len(pass_.verdicts) if costs else None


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
        if trial.thresholds and not specs and not (settings.model or "").startswith("local"):
            specs = ["local"]  # No other judge has a threshold.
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
