"""What a month's session records add up to."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import asdict

from frozen.records import FORMAT, Record
from joins.sessions.records import SessionRecord

MOST_IN_A_SESSION = 2
"""A hook rule that fires more often than this in one session was not heeded."""
HIGH_CORRECTIONS = 3
HIGH_ERRORS = 10
HIGH_RULES = 5
SENSITIVE_AREA = "(sensitive)"


class NamedCount(Record, frozen=True):
    name: str
    k: int
    n: int


class HookRuleCount(Record, frozen=True):
    rule: str
    fired: int
    sessions: int


class Repeat(Record, frozen=True):
    rule: str
    session: str
    fired: int


class RoughSession(Record, frozen=True):
    session: str
    date: str
    corrections: int
    errors: int
    rules_fired: int


class MonthlyChange(Record, frozen=True):
    total: str
    before: int
    now: int
    difference: int


class Month(Record, frozen=True):
    format: int
    month: str
    totals: dict[str, int]
    unrecorded_sessions: int
    """Sessions in the hooks' logs that have no record, and so are in no total."""
    damaged_sessions: int
    models: list[NamedCount]
    """Replies, of all replies."""
    areas: list[NamedCount]
    """Sessions that edited a file there, of all sessions."""
    rules: list[HookRuleCount]
    most_recurrent_rule: HookRuleCount | None
    repeated_rules: list[Repeat]
    high_friction: list[RoughSession]
    previous_month: str
    change: list[MonthlyChange] | None
    """None where the month before has no records, which is not the same as no work."""


def previous(month: str) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 2, 12)
    return f"{year:04}-{index + 1:02}"


def summarise(records: Sequence[SessionRecord], month: str, unrecorded: int = 0) -> Month:
    """A session belongs to the month in which it ended."""
    now = [record for record in records if record.date.startswith(month)]
    before = [record for record in records if record.date.startswith(previous(month))]
    totals, rules = _totals(now), _rules(now)
    repeats = [
        Repeat(rule, record.session_id, fired)
        for record in now
        for rule, fired in record.scars_fired.items()
        if fired > MOST_IN_A_SESSION
    ]
    change = [MonthlyChange(name, then, totals[name], totals[name] - then) for name, then in _totals(before).items()]
    return Month(
        format=FORMAT,
        month=month,
        totals=totals,
        unrecorded_sessions=unrecorded,
        damaged_sessions=sum(record.damaged for record in now),
        models=_shares(sum((Counter(record.models) for record in now), Counter()), totals["assistant_turns"]),
        areas=_shares(Counter(area for record in now for area in _areas(record)), len(now)),
        rules=rules,
        most_recurrent_rule=rules[0] if rules else None,
        repeated_rules=sorted(repeats, key=lambda repeat: (-repeat.fired, repeat.rule, repeat.session)),
        high_friction=_rough(now),
        previous_month=previous(month),
        change=change if before else None,
    )


def _totals(records: Sequence[SessionRecord]) -> dict[str, int]:
    totals: Counter[str] = Counter(sessions=len(records))
    for record in records:
        totals.update(asdict(record.counts))
        totals.update(corrections=record.friction.correction_turns, rules_fired=sum(record.scars_fired.values()))
        totals.update(deliverables=len(record.deliverables), sensitive_sessions=int(record.sensitive))
        totals.update({f"{kind}_tokens": count for kind, count in asdict(record.tokens).items()})
    return dict(totals)


def _areas(record: SessionRecord) -> Iterable[str]:
    """Folder names can be private, and areas are sent to a model for proposals."""
    return [SENSITIVE_AREA] if record.sensitive and record.dirs_touched else record.dirs_touched


def _shares(counts: Counter[str], n: int) -> list[NamedCount]:
    return [NamedCount(name, k, n) for name, k in sorted(counts.items(), key=lambda item: (-item[1], item[0]))]


def total_name(key: str) -> str:
    """A key of `Month.totals`, in words."""
    return "hook rules fired" if key == "rules_fired" else key.replace("_", " ")


def _rules(records: Sequence[SessionRecord]) -> list[HookRuleCount]:
    fired: Counter[str] = sum((Counter(record.scars_fired) for record in records), Counter())
    counts = [
        HookRuleCount(rule, k, sum(rule in record.scars_fired for record in records)) for rule, k in fired.items()
    ]
    return sorted(counts, key=lambda count: (-count.fired, -count.sessions, count.rule))


def _rough(records: Sequence[SessionRecord]) -> list[RoughSession]:
    every = (
        RoughSession(
            record.session_id,
            record.date,
            record.friction.correction_turns,
            record.counts.errors,
            sum(record.scars_fired.values()),
        )
        for record in records
    )
    rough = [
        session
        for session in every
        if session.corrections >= HIGH_CORRECTIONS or session.errors >= HIGH_ERRORS or session.rules_fired >= HIGH_RULES
    ]
    return sorted(
        rough, key=lambda session: (-session.corrections, -session.rules_fired, -session.errors, session.session)
    )
