"""One pass from plan to verdicts: which judge, what may be sent, what the user is told first, and the sending."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from census.inputs.choices import read_choices
from census.options import JudgeOptions
from census.population.items import left_unfinished
from census.population.state import State
from frozen.errors import InputError
from frozen.passes import RELEVANCE, Definition, Pass, read_trials, supersedes
from frozen.records import FORMAT, digest
from frozen.store import Store
from judging import journal
from judging.asking import Asking, DryRun, Terms
from judging.blind import MAX_ABOUT, Item, as_asked, fields_of
from judging.costs import NOMINAL_PRICE, PRICES, Budget, Price
from judging.journal import last_began, replay
from judging.judges.interface import BatchService, Judge
from judging.judges.registry import offers, open_judge
from judging.scheduler import Feedback
from reports.wording import count, listed


class NoJudge(InputError):
    """None is named, and the study has had none."""


def spec_and_url(state: State, options: JudgeOptions, definition: Definition) -> tuple[str, str | None]:
    """The judge and its URL. What is not named now is as it was for the pass that the report shows."""
    if definition.repeats:
        first = state.named_pass(definition.repeats)
        spec, earlier = options.judge, [*state.passes, first] if options.judge else [first]
    else:
        spec, earlier = options.judge or state.protocol.judge.model, _by_precedence(state, definition.question.name)
    if spec:  # A judge that was only tried keeps its URL, and never becomes the default.
        earlier = [*read_trials(state.files), *earlier]
    for began in (last_began(state.files, pass_.name) for pass_ in reversed(earlier)):
        if began and spec in (None, began.judge):
            return began.judge, options.base_url or began.base_url
    if spec is None and isinstance(state.files, Store):  # The run in which it was chosen may have been stopped.
        spec = read_choices(state.files.root, ()).judge or None
    if spec is None:
        raise NoJudge("\n".join(["This study has no judge yet. Name one with --judge.", *offers()]))
    return spec, options.base_url


def _by_precedence(state: State, question: str) -> list[Pass]:
    """Last comes the pass to go on with: the one that the report shows, so that nobody pays for unreported verdicts.

    Until a judge has finished a pass, it is the newest that was left half done.
    """
    passes = [pass_ for pass_ in state.passes if not (pass_.definition.repeats or pass_.definition.imported)]
    if len(passes) < 2:
        return passes
    begun, reported = left_unfinished(state, passes), state.reported(question)
    settled = {
        pass_.name
        for pass_ in filter(None, (reported, state.reported()))
        if state.stays_reported(pass_) and not (begun and supersedes(begun.plan, pass_.plan))
    }
    return sorted(
        passes,
        key=lambda pass_: (
            pass_.definition.question.name == question,
            pass_.name in settled,
            pass_ is begun,
            pass_ is reported,
            bool(pass_.verdicts),
        ),
    )


def public_name(state: State, passes: Sequence[Pass], judge: Judge, spec: str, base_url: str | None) -> str:
    """Two models whose paths differ only in their folders are two judges, though no folder is published."""
    if judge.screening:
        return judge.name
    namesakes = [pass_ for pass_ in passes if pass_.definition.judge.partition("#")[0] == judge.name]
    for pass_ in reversed(namesakes):
        if (began := last_began(state.files, pass_.name)) is None or began.judge == spec:
            if began and began.base_url != base_url:
                state.listener.note(
                    f"Warning: {judge.name} was at another URL before, and is taken to be the same judge."
                )
            return pass_.definition.judge
    return f"{judge.name}#{len({pass_.definition.judge for pass_ in namesakes}) + 1}" if namesakes else judge.name


def price_of(state: State, options: JudgeOptions, judge: Judge, spec: str) -> Price | None:
    """None where no cost can be stated, and then --max-cost is refused."""
    if judge.screening:
        return Price(0, 0)
    prices = state.protocol.judge.prices
    if judge.obeys_max_tokens:
        price = PRICES.get(spec)
        if spec in prices:
            price = Price(*prices[spec], cache_read=(price or NOMINAL_PRICE).cache_read)
        remedy = f'its price is not known. Under [judge.prices], set "{spec}" = [IN, OUT], in dollars a million tokens'
    else:
        price, remedy = None, "its program sets its own limits on a reply. Leave out --max-cost"
    if price is None and options.max_cost is not None:
        raise InputError(f"--max-cost cannot be kept with {judge.name}: {remedy}.")
    return price


MOST_ROWS_WITH_WORK = 5
"""In one request, since rows that carry an agent's work are long."""


@dataclass(frozen=True)
class Judged:
    """A pass as it stands after a call of `judge` or `rejudge`."""

    name: str
    """The pass."""
    judge: str
    """Its judge, as the report names it."""
    repeats: str | None
    """For a re-judge: the pass whose sample it asks again."""
    screening: bool
    """The judge is the local one, whose rates are not fit to publish alone."""
    verdicts: int
    """Rows that have a verdict, from this call or an earlier one."""
    unjudged: int
    """Rows that still have none. Another call asks them again."""
    withheld: int
    """Rows that are sensitive, and were not sent."""
    unaskable: int
    """Rows that the question may apply to, but whose verdict on relevance, outcome or evidence is not known."""
    requests: int
    """Sent by this call, retries included."""
    spent: float | None
    """Dollars that this call spent. None where the price is not known."""
    last_rejection: str
    """Where rows are unjudged: the code of the last reply that gave no verdict, with the service's message."""
    why_withheld: dict[str, int] = field(default_factory=dict)
    """Each reason for which rows were withheld, with their number."""


@dataclass(frozen=True)
class Held:
    """A pass that was not started, since the user has not asked for it. `JudgeOptions.new_pass` starts it."""

    question: str
    """Its name."""
    why: str
    """A sentence or two for the user."""
    judge: str
    """The judge that would be asked, as the report names it."""
    plan: DryRun
    """What it would send, and what that would cost."""

    def __str__(self) -> str:
        return f"{self.why} Nothing was sent for this. The new pass is {size_in_words(self.plan)}."


def size_in_words(plan: DryRun) -> str:
    cost = "" if plan.likely_cost is None else f", for about ${max(plan.likely_cost, 0.01):,.2f}"
    return f"{count(plan.rows, 'row')} in {count(plan.requests, 'request')}{cost}"


class PlannedPass:
    """A pass, or a trial, that is planned and not yet asked. The options choose the definition's judge."""

    def __init__(
        self,
        state: State,
        store: Store,
        options: JudgeOptions,
        definition: Definition,
        items: Sequence[Item],
        *,
        unaskable: int = 0,
    ) -> None:
        self._state, self._store, self._unaskable = state, store, unaskable
        settings, question = state.protocol.judge, definition.question
        spec, base_url = spec_and_url(state, options, definition)
        self.spec, self.base_url = spec, base_url
        own_threshold = definition.trial or (definition.repeats and definition.screening)
        threshold = definition.threshold if own_threshold else settings.threshold
        self._judge = judge = open_judge(spec, base_url, threshold)
        if judge.screening and question.answers:
            raise InputError(f"The local judge can only screen relevance. For '{question.name}', use --judge.")
        if options.batch_api and not isinstance(judge, BatchService):
            raise InputError(f"{judge.name} has no batch service. --batch-api works with anthropic:MODEL.")

        stored = [*state.passes, *read_trials(state.files)]
        name = public_name(state, stored, judge, spec, base_url)
        # A re-judge by the same judge repeats the first pass's effort, and a second opinion takes today's.
        effort = settings.effort if definition.repeats and name != definition.judge else definition.effort
        self.definition = replace(
            definition,
            judge=name,
            threshold=threshold if judge.screening else None,
            effort=None if judge.screening else effort,
            by="model",
            imported=False,
        )
        self._plan = journal.plan_for(self.definition, stored)
        self._stored = next((pass_ for pass_ in stored if pass_.name == self._plan.name), None)
        self._terms = Terms(
            spec,
            base_url,
            batch_size=min(settings.batch_size, MOST_ROWS_WITH_WORK)
            if "work" in question.sees
            else settings.batch_size,
            attempts=settings.attempts,
            price=price_of(state, options, judge, spec),
            concurrency=options.concurrency,
            batch_api=options.batch_api,
            context=None if judge.screening else settings.context,
        )
        withheld = state.population.withheld if self.definition.remote else {}
        self.items = as_asked([item for item in items if item.id not in withheld], self.definition)
        self._withheld = dict(Counter(withheld[item.id] for item in items if item.id in withheld).most_common())
        if options.plan is not None and (actual := self._asking.plan_hash()) != options.plan:
            raise InputError(
                f"The plan's hash is {actual}, not {options.plan}, so nothing was sent. "
                "See the present plan with --dry-run."
            )

    @cached_property
    def _asking(self) -> Asking:
        """This replays the journal, which a run with nothing to ask does without."""
        if self.definition.remote:
            self._refuse_sensitive_entries()
        return Asking(replay(self._store, self._plan), self.items, self._terms)

    def _refuse_sensitive_entries(self) -> None:
        """Catalogues are built without such entries. This is the last check, as each goes out in every request."""
        for catalogue in {id(item.catalogue): item.catalogue for item in self.items}.values():
            if entry := next(filter(self._state.population.is_sensitive_entry, catalogue), None):
                key = "rules.exclude" if self.definition.question.per_rule else "catalogue.exclude"
                raise InputError(f"'{entry.name}' matches [privacy], so nothing was sent. Leave it out with {key}.")

    def lacking(self) -> int:
        """How many rows have no verdict yet."""
        return sum(not (self._stored and self._stored.verdict(item.id, item.seal)) for item in self.items)

    def _outgrows(self, earlier: Pass) -> bool:
        return supersedes(self._plan, earlier.plan)

    def _reported_instead(self) -> Pass | None:
        """The pass that the report will go on showing after this one is finished."""
        question = self.definition.question.name
        reported = self._state.reported(question)
        if reported is None or reported.name == self._plan.name or not self._state.stays_reported(reported):
            return None
        named = question in self._state.protocol.design.reported_passes
        return reported if named or not self._outgrows(reported) else None

    def sends_more_text(self) -> str | None:
        """Why, if this pass would show a judge more than an earlier version did when the user chose that judge."""
        question = self.definition.question
        earlier = [pass_ for pass_ in self._state.passes if pass_.definition.remote]
        earlier = [pass_ for pass_ in earlier if pass_.definition.question.name == question.name]
        if not (self.definition.remote and earlier and all(map(self._outgrows, earlier))):
            return None
        old = earlier[-1].definition.question
        added = [field.sent for name, field in fields_of(question).items() if name not in old.sees]
        change = f"also shows the judge {listed(added)}" if added else "asks of one skill, memory or file at a time"
        return f"This version {change}, so it cannot go on with {earlier[-1].name}, whose verdicts are kept."

    def is_new_to_the_study(self) -> str | None:
        """Why, if an earlier version began the study, and no judge has been asked this question in it."""
        question, state = self.definition.question, self._state
        asked = (pass_.definition.question.name for pass_ in state.passes if pass_.definition.remote)
        if state.files.entries[0].format == FORMAT or question.name in (*asked, *state.protocol.design.questions):
            return None
        sent = listed(field.sent for field in fields_of(question).values())
        return f"This version also asks the question '{question.name}', which shows the judge {sent}."

    def goes_unreported(self) -> str | None:
        """Why, if the report would not show this pass's verdicts."""
        if not (self.definition.remote and (reported := self._reported_instead())) or reported.definition.imported:
            return None
        differences = listed(self.definition.differences(reported.definition))
        return f"{self._plan.name} differs from {reported.name} in {differences}. {self._report_stays(reported)}"

    def held(self, why: str) -> Held:
        plan = self._asking.dry_run(self._judge, self._withheld)
        return Held(self.definition.question.name, why, self.definition.judge, plan)

    def dry_run(self) -> DryRun:
        for remark in self._remarks_on_the_plan():
            self._state.listener.note(remark)
        return self._asking.dry_run(self._judge, self._withheld)

    def run(self, budget: Budget) -> Judged:
        requests, spent, unjudged, last_rejection = 0, budget.spent, self.lacking(), ""
        if unjudged:
            progress = self._asking.state
            before = progress.requests
            self._ask(budget, unjudged)
            requests, unjudged = progress.requests - before, len(self._asking.lacking())
            last_rejection = progress.last_rejection
        return Judged(
            name=self._plan.name,
            judge=self.definition.judge,
            repeats=self.definition.repeats,
            screening=self.definition.screening,
            verdicts=len(self.items) - unjudged,
            unjudged=unjudged,
            withheld=sum(self._withheld.values()),
            unaskable=self._unaskable,
            requests=requests,
            spent=None if self._terms.price is None else budget.spent - spent,
            last_rejection=last_rejection,
            why_withheld=self._withheld,
        )

    def _ask(self, budget: Budget, rows: int) -> None:
        state, asking, listener = self._state, self._asking, self._state.listener
        for remark in (*self._judge.prepare(), *self._remarks_on_the_plan(), *self._remarks_on_sending(rows)):
            listener.note(remark)
        inputs = {"protocol": digest(state.protocol.design)} | state.snapshot_hashes
        with (
            listener.task(f"Judging ({self._plan.name})", rows) as advance,
            journal.opened(self._store, asking.state, self.items, inputs) as recorder,
        ):
            asking.run(self._judge, recorder, budget, Feedback(advance, listener.note))

    def _remarks_on_the_plan(self) -> Iterator[str]:
        """What a dry run says too."""
        if remark := self._on_paying_again():
            yield remark
        if submitted := self._asking.submitted_rows():
            yield (
                f"An earlier run submitted {count(submitted, 'row')} of these in a provider batch. Its results are "
                "collected first and count as this run's cost, and only rows that it left unjudged are sent."
            )
        catalogues = self._asking.catalogues
        if shortened := sum(catalogue.shortened for catalogue in catalogues):
            yield f"Catalogue entries that are cut to {MAX_ABOUT:,} characters: {shortened:,}."
        if masked := sum(catalogue.masked for catalogue in catalogues):
            yield f"Catalogue entries with a secret masked: {masked:,}."

    def _on_paying_again(self) -> str | None:
        definition, question = self.definition, self.definition.question.name
        if definition.repeats or definition.trial or definition.question.of_passages or not (lacking := self.lacking()):
            return None
        reported = self._state.reported(question)
        if reported is None or reported.name == self._plan.name or self._outgrows(reported):
            return None
        # After labels or a screening pass, a real judge is the expected next step, and nothing is paid for twice.
        earlier = [
            pass_
            for pass_ in (reported, *reversed(self._state.passes))
            if pass_.verdicts
            and pass_.definition.question.name == question
            and not (pass_.name == self._plan.name or pass_.definition.repeats or pass_.definition.imported)
            and (pass_.definition.remote or definition.screening)
        ]
        if not earlier:
            return None
        rows = f"{count(lacking, 'row')} will be {'judged' if definition.screening else 'paid for'}"
        begun = self._stored is not None and bool(self._stored.verdicts)
        return (
            f"Warning: {self._plan.name} differs from {earlier[0].name} in "
            f"{listed(definition.differences(earlier[0].definition))}, so it is another pass, and shares no verdict "
            f"with it: {rows}{'' if begun else ' again'}."
            + (f" {self._report_stays(reported)}" if self._reported_instead() else "")
        )

    def _report_stays(self, reported: Pass) -> str:
        question = self.definition.question.name
        key = "judge.pass" if question == RELEVANCE else f"questions.{question}.pass"
        return f'The report stays on {reported.name} until you set {key} = "{self._plan.name}" in study.toml.'

    def _remarks_on_sending(self, rows: int) -> Iterator[str]:
        if not self.definition.remote:
            return
        question, estimate = self.definition.question, self._asking.estimate
        entries = "the written rules' text" if question.per_rule else "the catalogue's names and descriptions"
        also = f", and each request {entries}" if question.has_catalogue else ""
        yield f"Each row holds {listed(field.sent for field in fields_of(question).values())}{also}."
        cost = f"about ${estimate.likely:,.2f}, and at most ${estimate.worst:,.2f} with retries"
        yield (
            f"{self._plan.name}: sending {count(rows, 'row')} in {count(estimate.requests, 'request')}, for "
            f"{'a cost that is not known' if self._terms.price is None else cost}."
        )
