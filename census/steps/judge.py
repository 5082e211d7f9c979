"""Judge every row, or judge the sample again."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from census.options import JudgeOptions
from census.population.items import applicable, left_unfinished, sampled
from census.population.state import State
from census.protocol.conditions import Condition
from census.steps import sample
from census.steps.join import ensure_outcomes
from frozen.errors import InputError
from frozen.passes import RELEVANCE, Definition, Pass, Question
from frozen.records import digest
from frozen.store import Store
from judging.asking import Asking, DryRun, Terms
from judging.blind import Item
from judging.costs import PRICES, Budget, Price
from judging.engine.exchanges import last_began
from judging.judges.choice import offers, open_judge, split_spec
from judging.judges.interface import BatchService, Judge
from reports.text.wording import listed


@dataclass(frozen=True)
class Judged:
    name: str
    judge: str
    repeats: str | None
    screening: bool
    verdicts: int
    unjudged: int
    withheld: int
    unaskable: int
    requests: int
    """Sent by this call."""
    spent: float | None
    last_rejection: str


_EVIDENCE_BATCH = 5
"""Rows that carry an agent's work are long."""

_SENT = {
    "prompt": "the prompt",
    "notes": "the notes' names",
    "note_texts": "the notes' text",
    "work": "what the agent said and wrote",
}


class Work:
    """A pass that is planned and not yet asked."""

    def __init__(
        self,
        state: State,
        store: Store,
        options: JudgeOptions,
        chosen: tuple[str, str | None],
        model: Definition,
        items: Sequence[Item],
    ) -> None:
        self._state, self._store, self._options = state, store, options
        settings, (spec, base_url) = state.protocol.judge, chosen
        local = split_spec(spec)[0] == "local"
        threshold = (model.threshold if model.repeats and model.screening else settings.threshold) if local else None
        self._judge: Judge = open_judge(spec, base_url, threshold)
        self.definition = replace(
            model, judge=self._public_name(spec, base_url), threshold=threshold, by="model", imported=False
        )
        if local and model.question.answers:
            raise InputError(f"The local judge can only screen relevance. For '{model.question.name}', use --judge.")
        if options.batch_api and not isinstance(self._judge, BatchService):
            raise InputError(f"{self._judge.name} has no batch service. --batch-api works with anthropic:MODEL.")
        price = self._price(spec)
        size = min(settings.batch_size, _EVIDENCE_BATCH) if "work" in model.question.sees else settings.batch_size
        terms = Terms(spec, base_url, size, settings.attempts, price, options.concurrency, options.batch_api)
        self._priced = price is not None
        withheld = state.population.sensitive if self.definition.remote else set()
        self._items = [item for item in items if item.id not in withheld]
        self._withheld = len(items) - len(self._items)
        self._asking = Asking(store, self.definition, state.passes, self._items, terms)
        self.unaskable = 0

    def _public_name(self, spec: str, base_url: str | None) -> str:
        """Two models whose paths differ only in their folders are two judges, though no folder is published."""
        name, state = self._judge.name, self._state
        if split_spec(spec)[0] == "local":
            return name
        alike = [one for one in state.passes if one.definition.judge.partition("#")[0] == name]
        for one in reversed(alike):
            if (began := last_began(state.files, one.name)) is None or began.judge == spec:
                if began and began.base_url != base_url:
                    state.listener.note(
                        f"Warning: {name} was at another URL before, and is taken to be the same judge."
                    )
                return one.definition.judge
        return f"{name}#{len({one.definition.judge for one in alike}) + 1}" if alike else name

    def _price(self, spec: str) -> Price | None:
        settings, kind = self._state.protocol.judge, split_spec(spec)[0]
        if kind == "local":
            return Price(0, 0)
        if kind == "claude-cli":
            price, remedy = None, "the `claude` program sets its own limits on a reply. Leave out --max-cost"
        elif spec in settings.prices:
            return Price(*settings.prices[spec])
        else:
            price, remedy = (
                PRICES.get(spec),
                f'its price is not known. Under [judge.prices], set "{spec}" = [IN, OUT], in dollars a million tokens',
            )
        if price is None and self._options.max_cost is not None:
            raise InputError(f"--max-cost cannot be kept with {self._judge.name}: {remedy}.")
        return price

    def dry_run(self) -> DryRun:
        return self._asking.dry_run(self._judge, self._withheld)

    def check(self) -> None:
        if self._options.plan is not None and (actual := self.dry_run().hash) != self._options.plan:
            raise InputError(
                f"The plan's hash is {actual}, not {self._options.plan}, so nothing was sent. "
                "See the present plan with --dry-run."
            )

    def _warn_of_unseen_sessions(self) -> None:
        population = self._state.population
        if not (self.definition.remote and self._state.protocol.privacy.paths):
            return
        if unseen := len({firing.session for firing in population.counted} - population.sessions.keys()):
            self._state.listener.note(
                f"Warning: sessions with no transcript, in which privacy.paths can match only a note: {unseen:,}."
            )

    def run(self, budget: Budget) -> Judged:
        state, asking, listener = self._state, self._asking, self._state.listener
        name, requests, spent = asking.state.plan.name, asking.state.requests, budget.spent
        if asking.lacking():
            remarks = self._judge.prepare()
            if self.definition.remote:
                listener.note(f"Each row holds {listed(_SENT[part] for part in self.definition.question.sees)}.")
            for remark in remarks:
                listener.note(remark)
            self._warn_of_unseen_sessions()
            inputs = {"protocol": digest(state.protocol.design)} | state.snapshot_hashes
            with listener.task(f"Judging ({name})", len(asking.lacking())) as advance:
                asking.run(self._judge, budget, inputs, advance, listener.note)
        unjudged = len(asking.lacking())
        return Judged(
            name,
            self.definition.judge,
            self.definition.repeats,
            self.definition.screening,
            len(self._items) - unjudged,
            unjudged,
            self._withheld,
            self.unaskable,
            asking.state.requests - requests,
            budget.spent - spent if self._priced else None,
            asking.state.last_rejection,
        )


def _chosen(state: State, options: JudgeOptions, spec: str | None, before: Sequence[Pass]) -> tuple[str, str | None]:
    """The judge and its URL. What is not named now is as the user last named it in these passes."""
    for began in (last_began(state.files, one.name) for one in reversed(before)):
        if began and spec in (None, began.judge):
            return began.judge, options.base_url or began.base_url
    return spec or "local", options.base_url


def _ready_for(state: State, store: Store, question: Question, *, writing: bool) -> None:
    if question.name == RELEVANCE:
        return
    condition = Condition(question.applies_when)
    if condition.names & {"relevant", "irrelevant", "relevant_opened"} and state.reported() is None:
        raise InputError(f"'{question.name}' depends on the verdicts on relevance. First run: census judge")
    if condition.needs_outcomes and not state.joined:
        if not writing:
            raise InputError(f"'{question.name}' depends on the outcomes. First run: census join")
        ensure_outcomes(state, store)
    if {"work", "note_texts"} & set(question.sees) and not state.population.evidence:
        raise InputError(
            f"'{question.name}' needs the agent's work and the notes' text, which were not frozen. "
            "Run: census freeze LOG --transcripts PATH --evidence"
        )


def every_row(state: State, store: Store, options: JudgeOptions, question: str, *, writing: bool = True) -> Work:
    protocol, asked = state.protocol, state.protocol.question(question)
    if not state.population.counted:
        days = state.population.days
        raise InputError(f"No firing is in a window{f': they run from {days}' if days else ''}. Check [windows].")
    _ready_for(state, store, asked, writing=writing)
    found = applicable(state, asked)
    before = [one for one in state.passes if not (one.definition.repeats or one.definition.imported)]
    # Last comes the pass to go on with: the newest if it was left half done, and otherwise the reported one.
    begun = left_unfinished(state, before)
    reported = state.reported(question)
    before.sort(
        key=lambda one: (one.definition.question.name == question, one is begun, one is reported, bool(one.verdicts))
    )
    chosen = _chosen(state, options, options.judge or protocol.judge.model, before)
    model = Definition(asked, "", protocol.seed, protocol.judge.max_prompt, protocol.judge.cut_alike)
    work = Work(state, store, options, chosen, model, found.items)
    work.unaskable = len(found.unaskable)
    work.check()
    return work


def the_sample(state: State, store: Store, options: JudgeOptions, question: str, *, writing: bool = True) -> Work:
    first = state.reported(state.protocol.question(question).name)
    if first is None:
        raise InputError("There are no verdicts to check yet. First run: census judge")
    if first.definition.imported and not options.judge:
        raise InputError(f"The pass '{first.name}' was made elsewhere. Name a judge for its sample with --judge.")
    items = applicable(state, first.definition.question).items
    draws = sample.draws_for(state, question, items)
    chosen = _chosen(state, options, options.judge, [*state.passes, first] if options.judge else [first])
    model = replace(first.definition, repeats=first.name)
    work = Work(state, store, options, chosen, model, sampled(draws, question, items))
    work.check()
    if writing:
        sample.record(store, draws)
    return work


def _made_elsewhere(state: State, question: str) -> bool:
    reported = state.reported(question)
    return reported is not None and reported.definition.imported and reported.finished_at is not None


def every_pass(state: State, store: Store, options: JudgeOptions) -> list[Judged]:
    """Relevance and its re-judge, and then the same for each question in the protocol."""
    named = options.judge or state.protocol.judge.model
    if not (state.passes or named):
        state.listener.note("\n".join(offers()))
    budget, done = options.budget(), list[Judged]()
    for question in state.protocol.design.questions:
        if not named and _made_elsewhere(state, question):
            continue
        if done and done[0].screening:
            state.listener.note(f"'{question}' was not asked, since the local judge can only screen relevance.")
            continue
        if done and options.plan:
            state.listener.note(f"'{question}' was not asked, since --plan covers relevance alone.")
            continue
        done.append(every_row(state, store, options, question).run(budget))
        # Only the reported pass is checked, and by its own judge: another one that ran now is a second opinion.
        if (first := state.reported(question)) and first.name == done[-1].name:
            done.append(the_sample(state, store, dataclasses.replace(options, plan=None), question).run(budget))
    return done
