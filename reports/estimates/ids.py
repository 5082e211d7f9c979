"""The ids of the estimates, and the names of the differences between windows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise

from frozen.design import Design
from frozen.outcomes import ONE_CREDIT, READ_TOOL, horizon_name, horizons
from frozen.passes import APPLIED, RELEVANCE, RULES, Question
from reports.estimates.catalogue_ids import CATALOGUE_RATES, NAMING_DIFFERENCE, NEEDED
from reports.results import corrected_id
from reports.results.rules import RULE_FOLLOWED, RULE_FOLLOWED_ABSENT

RIGHT, RIGHT_NOTE, CONTROL = "relevant_opened_any", "relevant_opened_relevant", "irrelevant_opened_any"
RATIO = "open_ratio"
SEEN, RELEVANT_SEEN, IRRELEVANT_SEEN, FIRED_SEEN = "seen", "relevant_seen", "irrelevant_seen", "fired_seen"
APPLIED_UNREAD, APPLIED_SEEN, APPLIED_UNSEEN = "applied_unread", "applied_seen", "applied_unseen"
NOT_READ_BEFORE, SAME_TURN = "not_read_before", "turn"

RATES = (
    "machine",
    "delivered",
    "relevant",
    "opened",
    RIGHT,
    RIGHT_NOTE,
    CONTROL,
    SEEN,
    RELEVANT_SEEN,
    IRRELEVANT_SEEN,
    FIRED_SEEN,
    "logged_reads",
    "relevant_logged_reads",
)
READ_ROWS = ("opened", RIGHT, RIGHT_NOTE, CONTROL, RATIO)
SEEN_ROWS = (SEEN, RELEVANT_SEEN, IRRELEVANT_SEEN, FIRED_SEEN)
APPLIED_ROWS = (APPLIED, APPLIED_UNREAD, APPLIED_SEEN, APPLIED_UNSEEN)
CORRECTABLE = ("relevant", RIGHT, RIGHT_NOTE, RELEVANT_SEEN, FIRED_SEEN, CONTROL, RATIO, *APPLIED_ROWS)
_MOST_WINDOWS_PAIRED = 4


def variants(design: Design) -> list[str]:
    """Each changes one rule, and leaves the others as the protocol has them."""
    return [*map(horizon_name, horizons(design.horizon)), ONE_CREDIT, NOT_READ_BEFORE, READ_TOOL]


def answer_id(question: str, answer: str) -> str:
    return f"answer.{question}.{answer}"


def decided_answers(question: Question) -> list[str]:
    return [answer for answer in question.answers if answer not in question.undecided]


def uncorrected(name: str) -> str:
    """The id of the judged estimate that a corrected one corrects. Any other id is returned as it is."""
    stem, dot, rest = name.partition(".")
    return stem.removesuffix("_corrected") + dot + rest


def question_of(name: str) -> str:
    """The question whose verdicts decide an estimate's hits. For a counted rate that is none, and it gives ""."""
    stem, _, rest = uncorrected(name).partition(".")
    if stem in ("machine", "delivered", "opened", SEEN, "logged_reads"):
        return ""
    if stem == "answer":
        return rest.partition(".")[0]
    return APPLIED if stem in APPLIED_ROWS else RULES if stem.startswith("rule_") else RELEVANCE


def every_id(design: Design, questions: Mapping[str, Question], *, between_windows: bool = False) -> list[str]:
    """What a claim can name: in one window, or in the difference between two."""
    answers = [answer_id(name, answer) for name, asked in questions.items() for answer in decided_answers(asked)]
    same_turn = [f"{name}.{SAME_TURN}" for name in (*READ_ROWS, *SEEN_ROWS) if name != RATIO]
    corrected = [name for name in CORRECTABLE if not (between_windows and name in (CONTROL, RATIO))]
    further = [*answers, *CATALOGUE_RATES, RULE_FOLLOWED, RULE_FOLLOWED_ABSENT]
    rates = [*RATES, *APPLIED_ROWS, *further, *same_turn, *map(corrected_id, (*corrected, *further))]
    if between_windows:
        return rates
    changed_rules = [f"{name}.{variant}" for name in READ_ROWS for variant in variants(design)]
    return [*rates, RATIO, NAMING_DIFFERENCE, "relevant_person", f"{NEEDED}_person", *changed_rules]


def compared(windows: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Each earlier window with each later one, or only with the next where they are many."""
    return combinations(windows, 2) if len(windows) <= _MOST_WINDOWS_PAIRED else pairwise(windows)


def difference(later: str, earlier: str) -> str:
    return f"{later} - {earlier}"
