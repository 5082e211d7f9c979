"""The numbers that a paper can quote by name, as `\\census{ID}{WINDOW}{FIELD}`."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import asdict

from frozen.design import ALL
from reports import wording as words
from reports.document import Numbers
from reports.results import Agreement, Estimate, Results

_Entry = tuple[str, str, dict[str, str]]
"""An id, a window or another name, and the text of each field."""


def numbers(results: Results) -> Numbers:
    every = (*_estimates(results), *map(_kappa, results.agreement), *_counts(results))
    return {(id, window): fields for id, window, fields in every}


def _estimates(results: Results) -> Iterator[_Entry]:
    for estimate in (*results.estimates, *results.differences):
        yield estimate.id, estimate.window, _fields(estimate)
    for number, experiment in enumerate(results.experiments, 1):
        suffix = f"-{number}" if number > 1 else ""
        for arm in experiment.arms:
            for estimate in filter(None, (arm.applied, arm.applied_corrected, arm.difference)):
                yield estimate.id + suffix, estimate.window, _fields(estimate)
            yield f"arm{suffix}", arm.name, _counted(arm)
        if experiment.best:
            yield f"best_arms{suffix}", ALL, _fields(experiment.best.difference)
        sessions = sum(arm.sessions for arm in experiment.arms)
        yield f"experiment{suffix}", ALL, _counted(experiment) | {"sessions": f"{sessions:,}"}
    for rule in results.rules:
        if rule.followed_rate and (change := rule.change):
            difference = change.corrected or change.difference
            for id, estimate in {"with": change.present, "without": change.absent, "change": difference}.items():
                yield f"rule_{id}", str(rule.number), _fields(estimate)
    for note in (note for note in results.reminders if note.needed):
        yield f"{'rule' if note.kind == 'rule' else 'note'}-{note.number}", note.window, _counted(note)
    for fixed in results.catalogue.follow_ups if results.catalogue else ():
        for id, side in {"before": fixed.before, "after": fixed.after, "change": fixed.difference}.items():
            if side:
                yield f"note_{id}", f"{fixed.note} {fixed.week}", _fields(side)
    for breakdown in results.breakdowns:
        for group in breakdown.groups:
            for estimate in (one for one in group.estimates if one.id in breakdown.main):
                yield f"{estimate.id}-{breakdown.by}-{group.group}", estimate.window, _fields(estimate)
    for link, rate in results.ranking.links.items() if results.ranking else ():
        yield f"link_{link}", rate.window, _fields(rate)


def _fields(estimate: Estimate) -> dict[str, str]:
    """`percent`, `low`, `high` and `rest_percent` are rounded as the report's sentences round them."""
    mark = " (screening)" if estimate.screening else ""
    fields = {name: f"{getattr(estimate, name):,}" for name in ("k", "n", "missing", "sessions")}
    fields |= {"value": words.value(estimate) + mark, "interval": words.interval(estimate)}
    fields["full"] = words.with_interval(estimate) + mark
    if estimate.scale == "rate" and estimate.value is not None:
        shares = {"percent": estimate.value, "rest_percent": 1 - estimate.value}
        fields |= {name: words.whole_percent(share) + mark for name, share in shares.items()}
        fields["rest"] = f"{estimate.n - estimate.k:,}"
        if estimate.low is not None and estimate.high is not None:
            fields |= {"low": words.whole_percent(estimate.low), "high": words.whole_percent(estimate.high)}
    return fields


def _kappa(pair: Agreement) -> _Entry:
    kappa, limits = words.decimal(pair.kappa, 3), words.limits((pair.low, pair.high), "ratio")
    mark = " (screening)" if pair.screening else ""
    fields = {"k": f"{pair.agree:,}", "n": f"{pair.n:,}", "missing": "0", "interval": limits}
    return "kappa", f"{pair.a} {pair.b}", fields | {"value": kappa + mark, "full": f"{kappa} ({limits}){mark}"}


def _counted(record: Struct) -> dict[str, str]:
    """Each field of the record that is a whole number, under its name in results.json."""
    return {name: f"{value:,}" for name, value in asdict(record).items() if type(value) is int}


def _counts(results: Results) -> Iterator[_Entry]:
    for name, count in (results.accounting | results.reads).items():
        yield "rows", name, {"n": f"{count:,}"}
    for snapshot in results.snapshots:
        yield "snapshot", snapshot.name, _counted(snapshot)
    for record in results.passes:
        yield "pass", record.name, _counted(record)
    for correction in results.corrections:
        yield "labels", correction.question, _counted(correction)
    for trial in results.trials:
        yield "trial", trial.question, _counted(trial)
    for draw, (size, pool) in enumerate(results.setting.samples, 1):
        yield "sample", str(draw), {"k": f"{size:,}", "n": f"{pool:,}"}
    for name, record_or_none in {"catalogue": results.catalogue, "written_rules": results.written_rules}.items():
        if record_or_none:
            yield name, ALL, _counted(record_or_none)
    if catalogue := results.catalogue:
        deletable = [use for use in catalogue.uses if use.deletable]
        counts = {
            **{str(why): needs for why, needs in catalogue.set_aside.items()},
            "unanswered": sum(catalogue.unanswered.values()),
            "typed": sum(skill.times for skill in catalogue.typed),
            "notes": sum(use.owner != "client" for use in catalogue.uses),
            "used": sum(use.used for use in catalogue.uses if use.owner != "client"),
            "tokens": catalogue.tokens_a_session(use for use in catalogue.uses if use.owner != "client"),
            "deletable": len(deletable),
            "deletable_sessions": min((use.sessions for use in deletable), default=0),
            "deletable_tokens": catalogue.tokens_a_session(deletable),
        }
        yield "notes", ALL, {name: f"{count:,}" for name, count in counts.items()}
    if unused := [rule for rule in results.rules if rule.never_applied]:
        yield "rules_never_applied", ALL, {"n": f"{len(unused):,}", "tokens": f"{sum(one.tokens for one in unused):,}"}
    for caveat in results.caveats:
        yield "caveat", caveat.code, {name: f"{value:,.10g}" for name, value in caveat.numbers.items()}
