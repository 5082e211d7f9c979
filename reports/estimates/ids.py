"""The ids of the estimates, and the names of the differences between windows."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise

from frozen.design import Design
from frozen.outcomes import ONE_CREDIT, READ_TOOL, horizon_name, horizons
from frozen.passes import APPLIED, Question

RIGHT, RIGHT_NOTE, CONTROL = "relevant_opened_any", "relevant_opened_relevant", "irrelevant_opened_any"
RATIO = "open_ratio"
APPLIED_UNREAD = "applied_unread"
NOT_READ_BEFORE = "not_read_before"

RATES = (
    "machine",
    "delivered",
    "relevant",
    "opened",
    RIGHT,
    RIGHT_NOTE,
    CONTROL,
    "logged_reads",
    "relevant_logged_reads",
)
READ_ROWS = ("opened", RIGHT, RIGHT_NOTE, CONTROL, RATIO)
CORRECTABLE = ("relevant", RIGHT, RIGHT_NOTE, CONTROL, RATIO)
_MOST_WINDOWS_PAIRED = 4


def variants(design: Design) -> list[str]:
    """Each changes one rule, and leaves the others as the protocol has them."""
    return [*map(horizon_name, horizons(design.horizon)), ONE_CREDIT, NOT_READ_BEFORE, READ_TOOL]


def answer_id(question: str, answer: str) -> str:
    return f"answer.{question}.{answer}"


def decided_answers(question: Question) -> list[str]:
    return [answer for answer in question.answers if answer not in question.undecided]


def every_id(design: Design, questions: Mapping[str, Question]) -> list[str]:
    return [
        *(*RATES, RATIO, APPLIED, APPLIED_UNREAD, "relevant_person"),
        *(f"{name}_corrected" for name in CORRECTABLE),
        *(f"{name}.{variant}" for name in READ_ROWS for variant in variants(design)),
        *(answer_id(name, answer) for name, question in questions.items() for answer in decided_answers(question)),
    ]


def compared(windows: Sequence[str]) -> Iterable[tuple[str, str]]:
    """Each earlier window with each later one, or only with the next where they are many."""
    return combinations(windows, 2) if len(windows) <= _MOST_WINDOWS_PAIRED else pairwise(windows)


def difference(later: str, earlier: str) -> str:
    return f"{later} - {earlier}"
