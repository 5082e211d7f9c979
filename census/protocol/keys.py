"""The protocol, study.toml: its keys, their checks, and the public form that the ledger records."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from math import isfinite
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from census.inputs.logs.settings import LogSettings
from census.protocol.conditions import AppliesWhen
from frozen.design import ALL, Claim, Credit, Design, Window
from frozen.errors import InputError
from frozen.hook_data import MACHINE_MARKERS
from frozen.passes import RELEVANCE, RULES, UNSURE, Question
from frozen.patterns import check_pattern
from frozen.private_paths import check_path_pattern
from frozen.times import to_millis
from judging.judges.interface import without_folders
from judging.judges.registry import split_spec
from judging.questions import BUILT_IN, WRITTEN_RULES
from reports import measures


def check_claim(claim: Claim, design: Design, questions: Mapping[str, Question]) -> None:
    thresholds = [side for side in (claim.above, claim.below) if side is not None]
    if len(thresholds) != 1 or not isfinite(thresholds[0]):
        raise InputError("each [[claim]] needs a number in one of `above` and `below`.")
    pairs = [measures.difference(later, earlier) for earlier, later in measures.compared(design.window_names[:-1])]
    if claim.window not in (windows := [*design.window_names, *pairs]):
        raise InputError(f"a [[claim]] names the window '{claim.window}'. Use one of: {', '.join(windows)}.")
    known = measures.claimable_ids(design, questions, between_windows=claim.window in pairs)
    if claim.estimate not in known:
        nearest = ", ".join(get_close_matches(claim.estimate, known, cutoff=0))
        raise InputError(f"a [[claim]] names the estimate '{claim.estimate}'. The nearest are: {nearest}.")
    if not claim.estimate.startswith(measures.RATIO) and abs(thresholds[0]) > 1:
        raise InputError(f"a [[claim]] on '{claim.estimate}' has the threshold {thresholds[0]:g}. Write 50% as 0.5.")


PROTOCOL = "study.toml"
NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")

Text = Annotated[str, Meta(min_length=1)]
Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class WindowTable(_Table, frozen=True):
    start: Any = field(default=None, name="from")
    to: Any = None


class JudgeTable(_Table, frozen=True):
    model: str | None = None
    batch_size: Annotated[int, Meta(ge=1, le=200)] = 25
    sample: Annotated[int, Meta(ge=1)] = 60
    question: Text | None = None
    report_pass: str | None = field(default=None, name="pass")
    max_prompt: Annotated[int, Meta(ge=60)] = 6000
    cut_alike: bool = False
    attempts: Annotated[int, Meta(ge=1, le=10)] = 3
    threshold: Annotated[float, Meta(ge=-1, le=1)] | None = None
    prices: dict[str, tuple[Dollars, Dollars]] = {}
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    context: Annotated[int, Meta(ge=1024)] | None = None


class JoinTable(_Table, frozen=True):
    horizon: Literal["session", "turn"] | Annotated[float, Meta(gt=0, le=1e7)] = "session"
    credit: Credit = "every"


class PrivacyTable(_Table, frozen=True):
    prompts: tuple[Text, ...] = ()
    paths: tuple[Text, ...] = ()
    sessions: tuple[Text, ...] = ()


class ReportTable(_Table, frozen=True):
    title: Text = "A census of reminders given to a coding agent"
    authors: tuple[Text, ...] = ()
    half_width: Annotated[float, Meta(gt=0, lt=0.5)] = 0.05
    synthetic: bool = False
    licence: Text | None = None


class CatalogueTable(_Table, frozen=True):
    exclude: tuple[Text, ...] = ()


class RulesTable(_Table, frozen=True):
    exclude: tuple[Text, ...] = ()
    include: tuple[Text, ...] = ()
    sample: Annotated[int, Meta(ge=1)] = 300


class ExperimentTable(_Table, frozen=True):
    sessions: Annotated[int, Meta(ge=2)] | None = None


class QuestionTable(_Table, frozen=True):
    text: Text | None = None
    answers: Annotated[tuple[Text, ...], Meta(min_length=2, max_length=9)] | None = None
    sees: Annotated[tuple[Literal["prompt", "notes", "note_texts", "work"], ...], Meta(min_length=1)] | None = None
    applies_when: Text | None = None
    needs_quote: tuple[str, ...] | None = None
    undecided: tuple[str, ...] | None = None
    report_pass: str | None = field(default=None, name="pass")


class Protocol(_Table, frozen=True, dict=True):
    seed: int = 7
    timezone: str = "UTC"
    machine_markers: tuple[Text, ...] = MACHINE_MARKERS
    exclude: tuple[str, ...] = ()
    windows: dict[str, WindowTable] = {}
    log: LogSettings = LogSettings()
    judge: JudgeTable = JudgeTable()
    join: JoinTable = JoinTable()
    privacy: PrivacyTable = PrivacyTable()
    report: ReportTable = ReportTable()
    catalogue: CatalogueTable = CatalogueTable()
    rules: RulesTable = RulesTable()
    experiment: ExperimentTable = ExperimentTable()
    questions: dict[str, QuestionTable] = {}
    claim: tuple[Claim, ...] = ()

    @cached_property
    def zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self.timezone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f"timezone '{self.timezone}' is not known. Use a name such as Europe/Madrid.") from None

    @cached_property
    def design(self) -> Design:
        """Checks whatever the types alone cannot."""
        judge, privacy = self.judge, self.privacy
        excluded = (*self.catalogue.exclude, *self.rules.exclude, *self.rules.include)
        for pattern in (*privacy.prompts, *privacy.sessions, *excluded, self.log.note_pattern or ""):
            check_pattern(pattern, "a pattern")
        for pattern in privacy.paths:
            check_path_pattern(pattern, "privacy.paths")
        kind, model = split_spec(judge.model or "local")
        if not all(marker.strip() for marker in self.machine_markers):
            raise InputError("machine_markers holds a blank marker. Remove it.")
        named = {RELEVANCE: judge.report_pass} | {name: table.report_pass for name, table in self.questions.items()}
        design = Design(
            seed=self.seed,
            timezone=self.zone.key,
            machine_markers=tuple(marker.lstrip() for marker in self.machine_markers),
            windows=_windows(self.windows, self.zone),
            exclude=tuple(sorted(self.exclude)),
            # A local model may be named by its folder, which is private. Each pass records the judge that it had.
            judge=kind if kind == "local" else f"{kind}:{without_folders(model)}",
            batch_size=judge.batch_size,
            sample=judge.sample,
            max_prompt=judge.max_prompt,
            cut_alike=judge.cut_alike,
            threshold=judge.threshold,
            questions={
                RELEVANCE: replace(BUILT_IN[RELEVANCE], text=judge.question or BUILT_IN[RELEVANCE].text),
                **{name: _question(name, table) for name, table in self.questions.items()},
            },
            reported_passes={question: name for question, name in named.items() if name},
            horizon=self.join.horizon,
            credit=self.join.credit,
            claims=self.claim,
            effort=judge.effort,
            planned_sessions=self.experiment.sessions,
            rules_sample=self.rules.sample,
            **msgspec.structs.asdict(self.report),
        )
        for claim in self.claim:
            check_claim(claim, design, BUILT_IN | design.questions)
        return design

    def question(self, name: str) -> Question:
        known = BUILT_IN | {RULES: WRITTEN_RULES} | self.design.questions
        if name not in known:
            raise InputError(f"There is no question '{name}'. Use {', '.join(known)}, or add [questions.{name}].")
        return known[name]


def _question(name: str, table: QuestionTable) -> Question:
    if name == RELEVANCE:
        raise InputError("the relevance question is reworded with judge.question, not [questions.relevance].")
    if not NAME.fullmatch(name):
        raise InputError(f"the question's name '{name}' must be small letters, digits and underscores.")
    given = {key: value for key, value in msgspec.structs.asdict(table).items() if value is not None}
    given.pop("report_pass", None)
    if name == RULES and "answers" not in given:  # With answers, it is a question of the user's own.
        if given.keys() - {"text"}:
            raise InputError(f"questions.{RULES} is built in, and only its text can change.")
        return replace(WRITTEN_RULES, **given)
    if name in BUILT_IN and given.keys() - {"text"}:
        raise InputError(f"questions.{name} is built in, and only its text can change. Give yours another name.")
    question = replace(BUILT_IN.get(name, Question(name, "", applies_when="human")), **given)
    if not question.text or not question.answers:
        raise InputError(f"questions.{name} needs `text` and `answers`.")
    folded = {answer.casefold() for answer in question.answers}
    if len(folded) < len(question.answers) or UNSURE in folded:
        raise InputError(f"questions.{name}.answers must differ, and '{UNSURE}' is kept for a person who skips a row.")
    if strangers := {*question.needs_quote, *question.undecided} - set(question.answers):
        raise InputError(f"questions.{name} speaks of '{min(strangers)}', which is not among its answers.")
    if question.needs_quote and "work" not in question.sees:
        raise InputError(f'questions.{name} needs a quote, so add "work" to its `sees`.')
    AppliesWhen(question.applies_when)
    return question


def _bound(value: Any, zone: ZoneInfo, key: str, *, end: bool) -> tuple[int | None, str]:
    if value is None:
        return None, ""
    try:
        if isinstance(value, str):
            value = date.fromisoformat(value) if len(value) <= len("2026-06-12") else datetime.fromisoformat(value)
        if not isinstance(value, datetime):
            return to_millis(datetime.combine(value + timedelta(days=end), time(), zone)), value.isoformat()
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{key} is {value!r}. Write a day as 2026-06-12, or a time as 2026-06-12T09:00:00.") from None
    if (
        value.tzinfo is None
        and value.replace(tzinfo=zone).utcoffset() != value.replace(tzinfo=zone, fold=1).utcoffset()
    ):
        raise InputError(f"{key} falls in a clock change. Add its offset, as in {value.isoformat()}+01:00.")
    return to_millis(value if value.tzinfo else value.replace(tzinfo=zone)) + end, value.isoformat()


def _windows(spans: dict[str, WindowTable], zone: ZoneInfo) -> tuple[Window, ...]:
    windows = []
    for name, span in spans.items():
        if name == ALL or not name.strip() or len(name) > 80:
            raise InputError(f"a window cannot be called '{name[:80]}'. Use 1 to 80 characters, and not '{ALL}'.")
        start, first = _bound(span.start, zone, f"windows.{name}.from", end=False)
        end, last = _bound(span.to, zone, f"windows.{name}.to", end=True)
        if start is not None and end is not None and end <= start:
            raise InputError(f"windows.{name} ends before it starts. Swap `from` and `to`.")
        dates = f"{first} to {last}" if first and last else f"from {first}" if first else f"to {last or 'the end'}"
        windows.append(Window(name, start, end, dates))
    windows.sort(key=lambda window: (window.start is not None, window.start or 0))
    for earlier, later in pairwise(windows):
        if earlier.end is None or later.start is None or later.start < earlier.end:
            raise InputError(f"windows.{earlier.name} and windows.{later.name} overlap. Both ends are included.")
    return tuple(windows)
