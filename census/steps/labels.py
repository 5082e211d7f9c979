"""A person's blind pass: which rows they are asked, how their labels are stored, and how far they have come."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

from msgspec.structs import replace

from census.population.items import applicable, draws_for, record_draws, wanted_by
from census.population.state import State
from census.steps.next_commands import label_command
from census.steps.shown import mark_shown, shown_before
from frozen import times
from frozen.catalogue import Described
from frozen.draws import (
    FEWEST_LABELS,
    MOST_SKIPPED,
    SHOWN_BEFORE,
    RandomLabels,
    labelling_order,
    random_labels,
    trial_rows,
)
from frozen.errors import InputError
from frozen.files import checked_name
from frozen.passes import RELEVANCE, UNSURE, Author, Definition, Pass, Plan, Question, Verdict, read_trials, standing
from frozen.records import digest
from frozen.store import Store
from judging import journal
from judging.blind import Item, fields_of
from judging.journal import GivenLabel, read_exchanges, replay
from judging.labelling import inbox
from judging.labelling.form import Worth
from judging.shuffle import handed_out, shuffled, with_trial_rows

TRIAL_ROWS = 30
"""How many rows a trial has, unless the user asks for more or fewer."""


@dataclass(frozen=True)
class Labels:
    """How far one rater has come with one question."""

    name: str
    """The name of their pass."""
    labelled: int
    """Rows of the sample with an answer other than unsure."""
    sample: int
    """Rows in the sample, or in the trial."""
    unsure: int
    """Rows of the sample that are marked unsure."""
    outside: int
    """Labels on rows that the sampler did not draw."""
    rater: str = ""
    """The name to give in order to go on with these labels."""
    worth: str = ""
    """A sentence on whether these labels can correct the judge. Empty for a model's labels."""
    warning: bool = False
    """Blank and unsure rows keep some of the labels, or all, from correcting the judge."""
    enough: bool = False
    """They are enough to correct the judge, whether or not the whole sample is labelled."""


class Labelling:
    """The rows that raters are asked one question of: the study's sample, or with `trial` the rows for trials."""

    def __init__(
        self, state: State, store: Store, question: str, size: int | None = None, *, trial: bool = False
    ) -> None:
        if size is not None and size < 1:
            raise InputError("--sample must be 1 or more.")
        self.state, self.store, self.trial = state, store, trial
        asked, settings = state.question(question), state.protocol.judge
        # A person is asked what the reported judge was asked, and is shown as much of each prompt.
        judged = state.reported(asked.name)
        like = judged.definition if judged else Definition(asked, "", 0, settings.max_prompt, settings.cut_alike)
        self.question, name = like.question, asked.name
        items = applicable(state, self.question).items
        self.items = {item.id: item for item in items}
        """Every row that the question can be put to."""
        self._of_people = self.items.keys() & state.population.human
        self.draws = draws_for(state, name, items, None if trial else size)
        seed = next((draw.seed for draw in self.draws if draw.question == name), None)
        if seed is None or not self._of_people:
            raise InputError(f"No human prompt in the windows can be asked '{question}'. {_remedy(self.question)}")
        self.blinding = Definition(self.question, "", seed, like.max_prompt, like.cut_alike, imported=True, trial=trial)
        """What every rater's pass has in common."""
        order = self._draw_for_trial(size) if trial else labelling_order(self.draws, name)
        self.rows: list[Item] = [self.items[row] for row in order if row in self.items]
        if size is not None and len(self.rows) < size:
            state.listener.note(f"There are {len(self.rows):,} rows to label, not {size:,}: {self._why_no_more()}.")

    def _draw_for_trial(self, size: int | None) -> list[str]:
        name, eligible = self.question.name, self._of_people
        size = size or len(trial_rows(self.draws, name) & eligible) or TRIAL_ROWS
        self.draws = with_trial_rows(self.draws, name, eligible, size)
        if not (rows := trial_rows(self.draws, name) & eligible):
            raise InputError(
                "Every row is in the sample that corrects the judge, and a trial must not touch that sample. "
                "Freeze more rows first."
            )
        return shuffled(rows, self.blinding.seed, "label")

    def _why_no_more(self) -> str:
        if self.trial:
            return "the rest are in the sample that corrects the judge"
        if trial_rows(self.draws, self.question.name):
            return "the sample stops short of the rows that are set aside for trials"
        return "the question can be put to no more of the drawn rows"

    def hand_out(self) -> None:
        """From now on the sample only grows, since a rater may be at work on any row of it."""
        if not self.trial:
            self.draws = handed_out(self.draws, self.question.name)

    def note_verdicts_shown(self) -> None:
        """A question that is put only to relevant rows, or only to irrelevant ones, gives those verdicts away."""
        if "relevant" not in self.question.applies_when:
            return
        mark_shown(self.state, f"label --question {self.question.name}", (item.id for item in self.rows), RELEVANCE)
        if not has_labels(self.state, RELEVANCE):
            self.state.listener.note(
                "Warning: these rows show what the judge found relevant. Whoever is to label relevance too should do "
                f"that first: {label_command('YOU', RELEVANCE)}"
            )

    def record_draws(self) -> None:
        record_draws(self.store, self.draws)

    def known_raters(self) -> list[Definition]:
        """Everyone who has answered this question, in any wording, whether or not the ledger has it yet."""
        stored = [pass_.definition for pass_ in _passes(self.state, self.blinding) if pass_.verdicts]
        return [
            rater
            for rater in (*stored, *(box.rater for box in inbox.read_inboxes(self.store)))
            if rater.imported and rater.trial == self.trial and rater.question.name == self.question.name
        ]

    def rater(self, name: str, by: Author) -> Definition:
        """The definition of this rater's pass. A name that differs only in its capitals is the same rater's."""
        name = checked_name(normalize("NFC", name), "a rater")
        namesakes = [rater for rater in self.known_raters() if rater.by == by and _same_name(rater.judge, name)]
        if namesakes and all(rater.judge != name for rater in namesakes):
            name = namesakes[0].judge
            self.state.listener.note(f"Going on with the labels of '{name}'. If they are not yours, give another name.")
        rater = replace(self.blinding, judge=name, by=by)
        if namesakes and rater not in namesakes:
            self.state.listener.note(
                f"The question or what is shown of a row has changed since '{name}' labelled, so this is a new pass."
            )
        return rater

    def labels_of(self, rater: Definition) -> dict[str, GivenLabel]:
        """By row, the rater's last label, unless the row has changed since. Answers that wait in an inbox count."""
        stored = read_exchanges(self.store, plan_of(self.state, rater).name)
        waiting = (label for box in inbox.read_inboxes(self.store) if box.rater == rater for label in box.waiting)
        last = {label.id: label for label in (*stored, *waiting) if isinstance(label, GivenLabel)}
        counting = (_standing(label, self.items[row]) for row, label in last.items() if row in self.items)
        return {label.id: label for label in counting if label}

    def progress(self, rater: Definition, labels: Mapping[str, GivenLabel]) -> Labels:
        answers = [labels[item.id].answer for item in self.rows if item.id in labels]
        unsure = answers.count(UNSURE)
        worth = Worth("", False, None) if rater.by == "model" else self.worth(labels)
        return Labels(
            plan_of(self.state, rater).name,
            len(answers) - unsure,
            len(self.rows),
            unsure,
            len(labels) - len(answers),
            rater.judge,
            worth.text,
            worth.warning,
            worth.enough,
        )

    def worth(self, labels: Mapping[str, GivenLabel]) -> Worth:
        if self.trial:
            return Worth("A trial uses every row with an answer other than unsure.", False, None)
        answers = {row: label.answer for row, label in labels.items()}
        most_unsure = int(MOST_SKIPPED * len(self.rows))
        if all(answers.get(row, UNSURE) != UNSURE for row in self._of_people):
            return Worth("Every row has a label.", False, most_unsure, enough=True)
        labelled = sum(answers.get(item.id, UNSURE) != UNSURE for item in self.rows)
        usable = random_labels(self.draws, self.question.name, self._of_people, answers)
        spoilt = len(usable.rows) < labelled
        return Worth(_worth_in_words(usable, labelled), spoilt, most_unsure, not spoilt and labelled >= FEWEST_LABELS)


def _standing(label: GivenLabel, item: Item) -> GivenLabel | None:
    verdict = standing(Verdict(label.id, label.seal, label.answer, label.notes), item.seal)
    return replace(label, seal=verdict.seal, answer=verdict.answer, notes=verdict.notes) if verdict else None


def _remedy(question: Question) -> str:
    """What most often leaves a question with no rows."""
    needs = []
    if "relevant" in question.applies_when:
        needs.append("a judged study (census judge)")
    if any(field.from_evidence for field in fields_of(question).values()):
        needs.append("the agent's work (census freeze --evidence)")
    if question.has_catalogue:
        needs.append("a known catalogue (census freeze --notes PROJECT)")
    return f"It needs {' and '.join(needs)}." if needs else "See: census status"


def _worth_in_words(usable: RandomLabels, labelled: int) -> str:
    count = len(usable.rows)
    if count == labelled and count < FEWEST_LABELS:
        return f"Correcting the judge takes at least {FEWEST_LABELS} labels, and there are {count}."
    if count == labelled:
        return f"These {count:,} labels are a random sample, so they can correct the judge."
    loss = "These labels cannot" if count < FEWEST_LABELS else f"Only {count:,} of these {labelled:,} labels can"
    too_few = f" It also takes {FEWEST_LABELS} labels, and there are {labelled}." * (labelled < FEWEST_LABELS)
    if usable.reached - usable.skipped < labelled:  # Some labels lie beyond a run of blank rows.
        return (
            f"{loss} correct the judge: too many rows were passed over, and leaving out hard rows would flatter it. "
            f"Answer the blank rows, from the first on.{too_few}"
        )
    return (
        f"{loss} correct the judge: {usable.skipped:,} of the first {usable.reached:,} rows are unsure or blank, "
        f"more than {MOST_SKIPPED:.0%}, and leaving out hard rows would flatter it. "
        f"Decide {usable.skipped - int(MOST_SKIPPED * usable.reached):,} more of them.{too_few}"
    )


def has_labels(state: State, question: str) -> bool:
    """Whether the study holds any answer to the question that is not a model's."""
    raters = (pass_.definition for pass_ in state.passes if pass_.verdicts)
    return any(rater.by != "model" and rater.question.name == question for rater in raters)


def _same_name(first: str, second: str) -> bool:
    return normalize("NFC", first).casefold() == normalize("NFC", second).casefold()


def _passes(state: State, rater: Definition) -> list[Pass]:
    return read_trials(state.files) if rater.trial else state.passes


def plan_of(state: State, rater: Definition) -> Plan:
    return journal.plan_for(rater, [*state.passes, *read_trials(state.files)])


def store_labels(
    state: State,
    store: Store,
    rater: Definition,
    labels: Sequence[GivenLabel],
    *,
    inputs: Mapping[str, str] = {},
    facts: Mapping[str, object] = {},
) -> None:
    """Add the labels to the rater's pass in one step: all of them, or after a crash none."""
    stored, facts = replay(store, plan_of(state, rater)), dict(facts)
    if rater.by != "model" and not rater.trial:
        facts[SHOWN_BEFORE] = shown_before(state, store, rater, labels)
    last = {label.id: label for label in labels}.values()
    if replaced := sum(_overturns(label, stored.verdicts.get(label.id)) for label in last):
        facts["replaced"] = replaced  # Answers that change after a report can void a sealed claim.
    wanted = wanted_by(state, rater)
    offers = _rules_offered(wanted, stored.catalogues) if rater.question.per_rule else []
    journal.add_at_once(store, stored, [*offers, *labels], wanted, inputs, facts)


def _rules_offered(items: Sequence[Item], stored: Container[str]) -> list[journal.Offered]:
    """A label on written rules stands for those that its row was offered, so their names are stored with it."""
    offers = {digest(item.notes, 16): tuple(Described(name, "") for name in item.notes) for item in items}
    return [journal.Offered(times.iso(times.now()), key, offers[key]) for key in offers if key not in stored]


def _overturns(label: GivenLabel, earlier: Verdict | None) -> bool:
    if earlier is None or earlier.answer == UNSURE or earlier.seal != label.seal:
        return False
    return (earlier.answer, earlier.notes, earlier.broken) != (label.answer, label.notes, label.broken)


def take_in(state: State, store: Store) -> None:
    """Move the answers that pages have stored into their raters' passes, be the pages open, ended or killed."""
    # Asked before the files are read, since only a page that had ended by then can have added nothing more.
    ended = inbox.of_ended_pages(store.root)
    for box in inbox.read_inboxes(store):
        if box.waiting:
            store_labels(state, store, box.rater, box.waiting, facts=box.receipt)
    for path in ended:
        path.unlink()


def note_waiting(state: State) -> None:
    """For a command that only reads: say which answers it cannot see yet."""
    for box in inbox.read_inboxes(state.files) if isinstance(state.files, Store) else ():
        if rows := len({label.id for label in box.waiting}):
            state.listener.note(
                f"Answers from the page of '{box.rater.judge}' that are saved and not counted here yet: {rows:,}. "
                "Finishing the page takes them in, and so does `census report`."
            )
