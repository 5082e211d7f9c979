"""Every measure, declared once: its id, its label, and the conditions that select the rows behind it.

A condition is written in the words of `census export --where`, which `reports.selection` lists. To add an estimate,
add a `Measure` to a study's kind below. It is then computed for each window and group, corrected by labels, compared
between windows, and can be claimed, put in a table and opened on the page.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, pairwise
from typing import Literal

from frozen.catalogue import NOTE_KINDS, NoteKind
from frozen.design import ALL, Design
from frozen.outcomes import ONE_CREDIT, READ_TOOL, horizon_name, horizons
from frozen.passes import APPLIED, RELEVANCE, RULES, Question
from reports.results import Basis, End, Estimate, Link, Reminder, Setting, corrected_id
from reports.selection import EVERY_NOTE, Selection, all_of, negated

Requirement = Literal["hook", "typed_skills", "read_log", "built_in", "departures"]
"""Something that only some studies have: a hook that ran, a skill that a person typed, fscars' log of reads,
skills that come with the client, or verdicts on the departure question."""


@dataclass(frozen=True)
class Measure:
    """A rate: of the rows for which `among` holds, the share for which `hit` does.

    A row for which `hit` is unknown stays out of the rate, and is counted beside it as missing.
    """

    id: str
    label: str
    among: str
    hit: str
    known: str = ""
    """Where given, a row is missing unless this holds too."""
    of_pairs: bool = False
    """It counts pairs of a row and a note or a rule, and the conditions are said of each pair."""
    question: str | None = RELEVANCE
    """The question whose verdicts decide it, and whose labels correct it. None for a rate that code alone counts."""
    requires: Requirement | None = None
    could_count: str = "human"
    """For the correction by labels: the rows that some verdict could bring into the count."""
    could_hit: str = ""
    """For the same: the rows that some verdict could make a hit, such as those in which anything was opened."""
    correct: bool = True
    """Whether a corrected rate is given beside the judged one."""
    weekly: bool = False
    """Whether it is also given week by week."""
    main: bool = False
    """Whether each group's rate is given in each window too, since a change of windows may be one of groups."""
    resample: bool = True
    """Whether the bootstrap interval is given too. It is the slowest part of an estimate."""
    variant: str = ""
    """The one rule of counting that is changed, such as the horizon."""
    rule: int | None = None
    """Only the pairs with this written rule."""

    @property
    def basis(self) -> Basis:
        return "judged" if self.question else "counted"

    def under(self, variant: str) -> "Measure":
        """The same measure with one rule of counting changed."""
        correct = self.correct and variant == SAME_TURN
        changed = replace(self, id=f"{self.id}.{variant}", label=f"{self.label} ({variant_label(variant).lower()})")
        return replace(changed, variant=variant, correct=correct, resample=False, weekly=False, main=False)


@dataclass(frozen=True)
class Contrast:
    """One measure less another, or over it."""

    id: str
    label: str
    first: str
    second: str
    ratio: bool = False

    def under(self, variant: str) -> "Contrast":
        label = f"{self.label} ({variant_label(variant).lower()})"
        return Contrast(
            f"{self.id}.{variant}", label, f"{self.first}.{variant}", f"{self.second}.{variant}", self.ratio
        )


@dataclass(frozen=True)
class Kind:
    """What sets a study of a hook's firings apart from one of a catalogue."""

    row_noun: str
    rows_are: str
    measures: tuple[Measure, ...]
    contrasts: tuple[Contrast, ...]
    relevant: str
    """The id of the rate at which a row needed a note."""
    seen: str
    """The id of the rate at which the model then saw its text."""
    links: tuple[Link, ...]
    """Those of its funnel."""
    counts: Mapping[str, str]
    """For each count of a `Reminder`, the condition on its pairs."""
    varied: tuple[str, ...] = ()
    """The ids that are given again under each changed rule of counting."""
    varied_by_turn: tuple[str, ...] = ()
    """The ids that are given again for the row's own turn alone."""
    horizon: str | None = None
    """Where the kind fixes it. Otherwise the protocol chooses."""

    def variants(self, design: Design) -> list[str]:
        """Each changes one rule of counting, and leaves the others as the protocol has them."""
        changed = [*map(horizon_name, horizons(design.horizon)), ONE_CREDIT, NOT_READ_BEFORE, READ_TOOL]
        return changed if self.varied else []


# Changed rules of counting

NOT_READ_BEFORE, SAME_TURN = "not_read_before", "turn"
LABELLED_PART = "labelled"
"""Only the rows that labels were drawn from. It is given once later rows are too many for those labels to speak for."""
_VARIANTS = {
    LABELLED_PART: "Only the rows that labels were drawn from",
    "session": "Rest of the session",
    SAME_TURN: "Same turn",
    ONE_CREDIT: "One credit per read",
    NOT_READ_BEFORE: "Without notes already read",
    READ_TOOL: "Read calls alone",
}


def variant_label(name: str) -> str:
    return _VARIANTS.get(name) or f"Within {name.replace('_', ' ')}"


# A hook's firings

RIGHT, RIGHT_NOTE, CONTROL = "relevant_opened_any", "relevant_opened_relevant", "irrelevant_opened_any"
RATIO = "open_ratio"
SEEN, RELEVANT_SEEN, IRRELEVANT_SEEN, FIRED_SEEN = "seen", "relevant_seen", "irrelevant_seen", "fired_seen"
READ_ROWS = ("opened", RIGHT, RIGHT_NOTE, CONTROL, RATIO)

_DELIVERED = "human and not undelivered"
_RELEVANT, _IRRELEVANT = f"{_DELIVERED} and relevant", f"{_DELIVERED} and irrelevant"
_SENT = "human and not holdout"


def _of_delivered(id: str, label: str, among: str, hit: str, outcome: str) -> Measure:
    """A judged rate of delivered firings, in which no verdict can make a hit of a firing that lacks `outcome`."""
    return Measure(id, label, among, hit, could_count=f"{_DELIVERED} and not unknown({outcome})", could_hit=outcome)


HOOK = Kind(
    row_noun="firing",
    rows_are="a hook's firings",
    measures=(
        Measure("machine", "Machine prompts, of all firings", "", "machine", question=None, weekly=True),
        Measure("delivered", "A name was delivered", _SENT, "delivered", question=None),
        Measure("relevant", "A relevant note was named", "human", "relevant", weekly=True, main=True),
        Measure("opened", "A named note was opened", _DELIVERED, "any_opened", question=None, weekly=True),
        replace(
            _of_delivered(RIGHT, "Relevant: any named note opened", _RELEVANT, "any_opened", "any_opened"),
            weekly=True,
            main=True,
        ),
        _of_delivered(RIGHT_NOTE, "Relevant: a relevant note opened", _RELEVANT, "relevant_opened", "any_opened"),
        # The control is corrected only where the labels are many: see `corrections.corrected_ratios`.
        replace(
            _of_delivered(CONTROL, "Not relevant: any note opened (control)", _IRRELEVANT, "any_opened", "any_opened"),
            correct=False,
        ),
        Measure(
            "logged_reads",
            "A named note in the read log",
            _DELIVERED,
            "logged_read",
            question=None,
            requires="read_log",
        ),
        Measure(
            "relevant_logged_reads",
            "Relevant: a named note in the read log",
            _RELEVANT,
            "logged_read",
            requires="read_log",
            correct=False,
        ),
        Measure(SEEN, "A named note was seen", _DELIVERED, "any_seen", question=None),
        replace(
            _of_delivered(RELEVANT_SEEN, "Relevant: a relevant note seen", _RELEVANT, "relevant_seen", "any_seen"),
            weekly=True,
            main=True,
        ),
        Measure(IRRELEVANT_SEEN, "Not relevant: any note seen", _IRRELEVANT, "any_seen", correct=False),
        Measure(
            FIRED_SEEN,
            "The right text was seen, of human prompts",
            _SENT,
            "not undelivered and relevant_seen",
            # Irrelevant firings with no transcript are left out too, or they alone would stand for those sessions.
            known="not unknown(relevant_seen) and not unsaid",
            could_count=f"{_SENT} and not unknown(any_seen)",
            could_hit="not undelivered and any_seen",
        ),
    ),
    contrasts=(Contrast(RATIO, "Ratio to the control", RIGHT, CONTROL, ratio=True),),
    relevant="relevant",
    seen=RELEVANT_SEEN,
    links=("delivered", "relevant", "seen", "applied"),
    counts={
        "prompts": "human",
        "judged": "human and judged",
        "needed": "human and relevant",
        "unneeded": "human and irrelevant",
        "seen": f"{_RELEVANT} and seen",
        "missed": f"{_RELEVANT} and not seen",
        "opened": f"{_RELEVANT} and opened",
        "unopened": f"{_RELEVANT} and not opened",
        "followed": f"{_RELEVANT} and seen and applied",
        "not_followed": f"{_RELEVANT} and seen and not applied",
    },
    varied=("opened", RIGHT, RIGHT_NOTE, CONTROL),
    varied_by_turn=(SEEN, RELEVANT_SEEN, IRRELEVANT_SEEN, FIRED_SEEN),
)


# A catalogue's prompts

NEEDED, NEEDED_SEEN, NEEDED_NAMED, LOADED_UNNEEDED = "needed", "needed_seen", "needed_named", "loaded_unneeded"
SEEN_UNTYPED, SEEN_IF_NAMED, SEEN_IF_UNNAMED = "needed_seen.untyped", "needed_seen.named", "needed_seen.unnamed"
NAMING_DIFFERENCE, BUILT_IN_SEEN = "named_seen_difference", "built_in_seen"
LOADED_TO_USE = "opened and not edited"
"""An agent must read a file before it can change it, and that is no use of the note."""
_KIND_LABELS: dict[NoteKind, str] = {"skill": "skills", "memory": "memory entries", "link": "linked files"}


def of_kind(id: str, kind: NoteKind | None) -> str:
    return f"{id}.{kind}" if kind else id


def _seen(id: str, label: str, among: str, requires: Requirement | None = None, could_hit: str = "any_seen") -> Measure:
    return Measure(id, label, among, "seen", of_pairs=True, requires=requires, could_hit=could_hit)


def _by_kind(*measures: Measure) -> Iterator[Measure]:
    """The measures, and then the same for skills, memory entries and linked files."""
    yield from measures
    for kind in NOTE_KINDS:
        for measure in measures:
            label = f"{measure.label} ({_KIND_LABELS[kind]})"
            own = replace(measure, id=of_kind(measure.id, kind), label=label, weekly=False, main=False)
            yield replace(own, among=all_of(own.among, kind)) if own.of_pairs else replace(own, hit=kind)


CATALOGUE = Kind(
    row_noun="prompt",
    rows_are="prompts with a catalogue",
    measures=(
        *_by_kind(
            Measure(NEEDED, "Prompts with a need", "human", "relevant", weekly=True, main=True),
            replace(_seen(NEEDED_SEEN, "Needs that the agent saw", "needed"), weekly=True, main=True),
            Measure(
                LOADED_UNNEEDED,
                "Loads for which the judge saw no need",
                f"human and {LOADED_TO_USE} and not built_in",
                "unneeded",
                known="not shared",
                of_pairs=True,
                could_hit="any_opened",
            ),
            Measure(
                NEEDED_NAMED,
                "Needs that the hook named",
                "needed",
                "named",
                of_pairs=True,
                requires="hook",
                could_hit="any_named",
            ),
        ),
        _seen(
            SEEN_UNTYPED,
            "Needs that the agent saw, without typed skills",
            "needed and not typed",
            "typed_skills",
        ),
        _seen(
            SEEN_IF_NAMED, "Needed and named by the hook: seen", "needed and named", "hook", "any_seen and any_named"
        ),
        replace(
            _seen(BUILT_IN_SEEN, "The client's own skills: needed and seen", "built_in_needed", "built_in"),
            correct=False,
        ),
        _seen(SEEN_IF_UNNAMED, "Needed and not named: seen", "needed and not named", "hook"),
    ),
    contrasts=(Contrast(NAMING_DIFFERENCE, "Seen when named, less seen when not", SEEN_IF_NAMED, SEEN_IF_UNNAMED),),
    horizon=SAME_TURN,
    relevant=NEEDED,
    seen=NEEDED_SEEN,
    links=("relevant", "seen", "applied"),
    counts={
        "needed": "needed",
        "seen": "needed and seen",
        "missed": "needed and not seen",
        "checked": "needed and not seen and not unknown(departed)",
        "departed": "needed and not seen and departed",
        "set_aside": "set_aside",
        "seen_typed": "needed and typed",
        "named": "needed and named",
        "unnamed": "needed and not named",
        "loaded": "opened and not unknown(needed)",
        "loaded_unneeded": f"{LOADED_TO_USE} and unneeded and not shared",
        "loaded_shared": "opened and shared and not unknown(needed)",
    },
)


def kind_of(setting: Setting) -> Kind:
    return CATALOGUE if setting.catalogue else HOOK


# Further questions, in a study of either kind. Each measure is given once its question has been judged.

APPLIED_UNREAD, APPLIED_SEEN, APPLIED_UNSEEN = "applied_unread", "applied_seen", "applied_unseen"
RULE_FOLLOWED, RULE_FOLLOWED_ABSENT, RULE_CHANGE = "rule_followed", "rule_followed.absent", "rule_change"


def _applied(id: str, label: str, among: str) -> Measure:
    among = f"{_RELEVANT} and {among} and asked({APPLIED!r})"
    return Measure(id, label, among, "applied", question=APPLIED, could_count=among)


def _rule_followed(id: str, label: str, among: str, could_count: str) -> Measure:
    return Measure(id, label, among, "followed", of_pairs=True, question=RULES, could_count=could_count)


RULE_IN_FORCE = replace(
    _rule_followed(RULE_FOLLOWED, "Written rules that applied and were followed", "in_force", "rules_sampled"),
    main=True,
)
RULE_ABSENT = _rule_followed(
    RULE_FOLLOWED_ABSENT, "Written rules followed while they were not in force", "not in_force", "rules_absent"
)
MISSED_DEPARTED, SEEN_DEPARTED = "missed_departed", "seen_departed"


def _departed(id: str, label: str, among: str) -> Measure:
    """A rater labels a whole row, and not each of its notes, so labels do not correct this."""
    return Measure(id, label, among, "departed", of_pairs=True, question=APPLIED, requires="departures", correct=False)


FURTHER = (
    _applied(APPLIED, "Opened: the note was applied", "relevant_opened"),
    _applied(APPLIED_UNREAD, "Not opened: applied all the same", "not relevant_opened"),
    _applied(APPLIED_SEEN, "Seen: the note was applied", "relevant_seen"),
    _applied(APPLIED_UNSEEN, "Never seen: applied all the same", "not relevant_seen"),
    _departed(MISSED_DEPARTED, "Missed: the work departed from it", "needed and not seen"),
    _departed(SEEN_DEPARTED, "Seen: the work departed from it", "needed and seen"),
    RULE_IN_FORCE,
    RULE_ABSENT,
)

ARM_APPLIED = Measure(
    "arm_applied",
    "The note was applied",
    "human and relevant",
    "applied",
    question=APPLIED,
    could_count="human and relevant",
)
"""What the arms of an experiment are compared on. Every relevant firing without a decided answer is missing."""
ARM_SEEN = Measure("arm_seen", "A relevant note was seen", "human and relevant", "relevant_seen")


def arm_reached(arm: str) -> Measure:
    """Where what was seen is not known: a relevant note was opened, or came with the prompt in the content arm."""
    ways = ("relevant_opened", "delivered") if arm == "content" else ("relevant_opened",)
    hit = " or ".join(f"not unknown({way}) and {way}" for way in ways)
    return Measure("arm_reached", "Its text reached the model", "human and relevant", hit, "not unknown(any_opened)")


def answer_id(question: str, answer: str) -> str:
    return f"answer.{question}.{answer}"


def decided_answers(question: Question) -> list[str]:
    return [answer for answer in question.answers if answer not in question.undecided]


def answer_measure(question: str, answer: str) -> Measure:
    """One answer's rate, among the rows to which its question applies."""
    asked, hit = f"asked({question!r})", f"answer({question!r}, {answer!r})"
    label = f"{question}: {answer}"
    return Measure(answer_id(question, answer), label, asked, hit, question=question, could_count=f"human and {asked}")


# The funnel

FUNNEL_ENDS: dict[End, str] = {
    "machine": "machine",
    "holdout": "holdout",
    "undelivered": "undelivered",
    "withheld": "withheld",
    "unjudged": "unknown(relevant)",
    "irrelevant": "irrelevant",
    "outcome_unknown": "unknown(any_opened)",
    "seen_unknown": "unknown(relevant_seen)",
    "unseen": "not relevant_seen",
    "applied_unknown": "unknown(applied)",
    "not_applied": "not applied",
    "applied": "applied",
}
"""A row leaves the funnel at the first of these that holds."""

FUNNEL_LINKS: dict[Link, tuple[End, ...]] = {
    "delivered": ("holdout", "undelivered"),
    "relevant": ("withheld", "unjudged", "irrelevant"),
    "seen": ("outcome_unknown", "seen_unknown", "unseen"),
    "applied": ("applied_unknown", "not_applied"),
}
"""The ends at each link. The rows at the last one failed there. For the others it is unknown, or does not apply."""


def funnel_measures(kind: Kind) -> Iterator[Measure]:
    """For each link: of the rows that reached it, those that passed."""
    questions: dict[Link, str | None] = {"delivered": None, "applied": APPLIED}
    reached = "human"
    for link in kind.links:
        *known, passed = (negated(FUNNEL_ENDS[end]) for end in FUNNEL_LINKS[link])
        measure = Measure(f"funnel.{link}", link, reached, passed, all_of(*known), correct=False, resample=False)
        yield replace(measure, question=questions.get(link, RELEVANCE))
        reached = all_of(reached, *known, passed)


# From an estimate's id to its declaration

RULE_COUNTS = {
    "needed": "in_force",
    "followed": "in_force and followed",
    "not_followed": "in_force and not followed",
    "excused": "excused",
    "failed": "failed",
}
"""For each count of a written rule's `Reminder`, the condition on its pairs."""

_DECLARED: dict[str, Measure | Contrast] = {
    declared.id: declared
    for group in (HOOK.measures, HOOK.contrasts, CATALOGUE.measures, CATALOGUE.contrasts, FURTHER, [ARM_APPLIED])
    for declared in group
}
_FROM_LABELS = {"_corrected": "corrected", "_person": "labels alone"}


def uncorrected(id: str) -> str:
    """The id of the judged estimate that a corrected one corrects. Any other id is returned as it is."""
    stem, dot, rest = id.partition(".")
    return stem.removesuffix("_corrected") + dot + rest


def labelled_part(id: str) -> str:
    """The id of the corrected rate of the rows that labels were drawn from."""
    return f"{corrected_id(id)}.{LABELLED_PART}"


@cache
def declaration(id: str) -> Measure | Contrast | None:
    """What an estimate with this id is made from, whether it rests on the judge or on labels."""
    stem, dot, rest = uncorrected(id).partition(".")
    stem = stem.removesuffix("_person")
    if declared := _DECLARED.get(stem + dot + rest):
        return declared
    if rest == LABELLED_PART and stem in _DECLARED:
        return _DECLARED[stem].under(rest)
    if stem == "answer":
        question, _, answer = rest.partition(".")
        return answer_measure(question, answer)
    return _DECLARED[stem].under(rest) if stem in (*HOOK.varied, *HOOK.varied_by_turn, RATIO) else None


def measure(id: str) -> Measure:
    declared = declaration(id)
    assert isinstance(declared, Measure)
    return declared


def label(id: str) -> str:
    """What a table calls the estimate with this id."""
    if (declared := declaration(id)) is None:
        return id
    stem = id.partition(".")[0]
    return ", ".join([declared.label, *(words for suffix, words in _FROM_LABELS.items() if stem.endswith(suffix))])


def question_of(id: str) -> str:
    """The question whose verdicts decide an estimate's hits. For a counted rate that is none, and it gives ""."""
    declared = declaration(id)
    return (declared.question or "") if isinstance(declared, Measure) else RELEVANCE


def claimable_ids(design: Design, questions: Mapping[str, Question], *, between_windows: bool = False) -> list[str]:
    """What a claim can name: in one window, or in the difference between two."""
    answers = [answer_measure(name, answer) for name, asked in questions.items() for answer in decided_answers(asked)]
    measures = [*HOOK.measures, *CATALOGUE.measures, *FURTHER, *answers]
    ids = [measure.id for measure in measures]
    ids += [corrected_id(measure.id) for measure in measures if measure.question and measure.correct]
    ids += [f"{id}.{SAME_TURN}" for id in (*HOOK.varied, *HOOK.varied_by_turn)]
    if between_windows:
        return ids
    ids += [corrected_id(CONTROL), corrected_id(RATIO), *(f"{RATIO}.{variant}" for variant in HOOK.variants(design))]
    for kind in (HOOK, CATALOGUE):
        ids += [*(contrast.id for contrast in kind.contrasts), f"{kind.relevant}_person"]
        ids += [f"{id}.{variant}" for id in kind.varied for variant in kind.variants(design)]
    return ids


# The rows behind a number

Count = Literal["k", "n", "rest", "missing"]
"""The counts of an estimate. `rest` is `n` less `k`."""


def rows_behind(estimate: Estimate, count: Count, within: str = "") -> Selection | None:
    """The rows behind one count of an estimate in a window, or None where `census export` cannot select them.

    `within` is a condition that takes the window's place, as for an arm.
    """
    measure = declaration(estimate.id)
    if not isinstance(measure, Measure) or measure.variant:
        return None
    if estimate.id != measure.id or estimate.scale != "rate" or estimate.remarks:
        return None
    counted = all_of(measure.known, f"not unknown({measure.hit})")
    conditions = {
        "k": all_of(measure.known, measure.hit),
        "rest": all_of(measure.known, negated(measure.hit)),
        "n": counted,
        "missing": negated(counted),
    }
    where, window = all_of(within, measure.among, conditions[count]), ALL if within else estimate.window
    if measure.question == RULES and measure.of_pairs:
        return Selection(where, window, rule=EVERY_NOTE)
    return Selection(where, window, EVERY_NOTE if measure.of_pairs else None)


def rows_counted(reminder: Reminder, count: str) -> Selection:
    """The rows behind one count of a note or a written rule, such as `missed`."""
    if reminder.kind == "rule":
        return Selection(RULE_COUNTS[count], reminder.window, rule=reminder.number)
    kind = HOOK if reminder.kind == "note" else CATALOGUE
    return Selection(kind.counts[count], reminder.window, reminder.number)


def own_view(kind: str, number: int) -> Selection:
    """Everything about one note or written rule, over the whole study. `kind` is that of its `Reminder`."""
    if kind == "rule":
        return Selection("in_force or excused or failed", rule=number, own_view=True)
    return Selection("human" if kind == "note" else "needed or opened or set_aside", note=number, own_view=True)


# Differences between windows

_MOST_WINDOWS_PAIRED = 4


def compared(windows: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Each earlier window with each later one, or only with the next where they are many."""
    return combinations(windows, 2) if len(windows) <= _MOST_WINDOWS_PAIRED else pairwise(windows)


def difference(later: str, earlier: str) -> str:
    return f"{later} - {earlier}"
