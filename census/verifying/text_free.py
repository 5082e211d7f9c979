"""The checks that need no private text, which anyone can run on a bundle: the ledger, the shuffle and the results."""

import json
import re
from itertools import pairwise
from typing import Any, TypeGuard

from msgspec.structs import replace

from census.protocol.file import PRIVATE
from census.verifying.compare import SIMULATED, ResultsComparison, drawn_alike, draws_as_released, with_stored_digits
from census.verifying.verification import Verification
from frozen import ledger, older, passes
from frozen.dataset import PAGE, RESULTS, ROWS, WRITTEN_RULES, Dataset, Row, read_outcomes
from frozen.draws import DRAWS, ever_sampled, read_draws, trial_rows
from frozen.facts import CONTENTS, FIRINGS
from frozen.fixes import record_name
from frozen.ledger import LEDGER, Entry
from frozen.outcomes import JOIN_RULES, OUTCOMES
from frozen.passes import Pass, read_passes, read_trials
from frozen.records import FORMAT, decode, decode_lines, newer_format
from frozen.rules import RuleStudy
from frozen.snapshots import SUMS, Snapshot, checksums, snapshots
from frozen.store import Files
from frozen.version import VERSION
from judging.shuffle import faults, shuffled
from reports.estimates.compute import compute
from reports.files import public_files
from reports.results import Results


def _may_write(entry: Entry, name: str) -> bool:
    if entry.step == "freeze":
        return name.rpartition("/")[0] == f"frozen/{entry.subject}"
    if entry.step == "fix":
        return name == record_name(entry.subject)
    if entry.step == "report":
        return name.startswith("reports/")
    if entry.step in ("protocol", "join", "sample"):
        return name == {"protocol": PRIVATE, "join": OUTCOMES, "sample": DRAWS}[entry.step]
    return name == DRAWS or name.rpartition("/")[0] == f"judging/{entry.subject}"


def check_ledger(files: Files, verification: Verification) -> None:
    """No step may hide a change to another step's files, and no entry may pose as older than the one before it."""
    for number, entry in enumerate(files.entries, 1):
        for name in (*entry.outputs, *entry.removed, *entry.appending):
            verification.require(_may_write(entry, name), LEDGER, f"line {number}, a {entry.step} step, changes {name}")
        genuine = older.version_fits_format(entry)
        verification.require(genuine, LEDGER, f"line {number}: version {entry.version} wrote no format {entry.format}")
    for number, (before, entry) in enumerate(pairwise(files.entries), 2):
        verification.require(before.format <= entry.format, LEDGER, f"line {number} goes back to an older format")
    names = [entry.subject for entry in files.entries if entry.step == "freeze"]
    verification.require(len(set(names)) == len(names), LEDGER, "a later entry rewrites a snapshot")


def check_snapshots(files: Files, verification: Verification) -> None:
    after, rows = "", 0
    for snapshot in snapshots(files):
        parts = {name.rpartition("/")[2]: stored for name, stored in snapshot.entry.outputs.items()}
        del parts[SUMS]
        verification.require(snapshot.read(SUMS) == checksums(parts), snapshot.path(SUMS), "it differs from the ledger")
        if not snapshot.self_contained:
            rows += snapshot.contents.adds.get(FIRINGS, 0)
            follows = snapshot.contents.after == after and all(stop <= rows for _, stop in snapshot.holds(FIRINGS))
            verification.require(follows, snapshot.path(CONTENTS), "it does not follow the snapshot before it")
            after = snapshot.hash


def check_order(files: Files, verification: Verification) -> None:
    frozen = {row for snapshot in snapshots(files) for row in snapshot.ids()}
    draws = read_draws(files)
    for fault in faults(draws, frozen):
        verification.require(False, DRAWS, fault)
    every = [*read_passes(files), *read_trials(files)]
    for pass_ in every:
        definition = pass_.definition
        if definition.trial:
            _check_pass(pass_, trial_rows(draws, definition.question.name), verification)
        elif definition.question.of_passages:  # Only the text can show which passages there are.
            _check_pass(pass_, {id for round_ in pass_.plan.rounds for id, _ in round_.rows}, verification)
        else:
            allowed = ever_sampled(draws, definition.question.name) if definition.repeats else frozen
            _check_pass(pass_, allowed, verification)
    if every:
        verification.checked.append("the shuffle of every pass, and every draw of the sample")


def _check_pass(pass_: Pass, allowed: set[str], verification: Verification) -> None:
    plan, definition = passes.path(pass_.name, passes.PLAN), pass_.definition
    for number, round_ in enumerate(pass_.plan.rounds, 1):
        ids = [row for row, _ in round_.rows]
        in_order = ids == shuffled(ids, definition.seed, definition.purpose)
        verification.require(in_order, plan, f"round {number} is not in the seeded order")
        verification.require(
            allowed.issuperset(map(passes.row_of, ids)), plan, f"round {number} holds rows not frozen, or not sampled"
        )
    planned = {key for round_ in pass_.plan.rounds for key in round_.rows}
    asked = (
        row in allowed if definition.imported else (row, verdict.seal) in planned
        for row, verdict in pass_.verdicts.items()
    )
    verdicts = passes.path(pass_.name, passes.VERDICTS)
    verification.require(all(asked), verdicts, "it holds a verdict on a row that was never asked")


_PACKAGES = frozenset({"blind-census", "numpy", "scipy", "scikit-learn"})
_VERSION = re.compile(r"\d[0-9A-Za-z.+!]{0,60}")


def dataset_of(files: Files) -> Dataset:
    """What the last report was computed from."""
    rows = decode_lines(files.read(ROWS), Row, ROWS)
    return Dataset.of(files, rows, read_outcomes(files), read_passes(files), stored_rules(files))


def stored_rules(files: Files) -> RuleStudy | None:
    if WRITTEN_RULES in files.recorded:
        return decode(files.read(WRITTEN_RULES), RuleStudy, WRITTEN_RULES)
    return older.written_rules_in(files.read(ROWS))


def check_results(files: Files, verification: Verification, *, with_text: bool) -> Results | None:
    """For a ledger that ends with a report. Returns the results, if they could be recomputed."""
    report, data = files.entries[-1], dataset_of(files)
    earlier = older.by_earlier_version(report)
    if not all(0 <= row.session < len(data.rows) for row in data.rows):
        verification.require(False, ROWS, "its sessions are not numbered from zero")
        return None
    _check_population(data, verification, with_text=with_text)
    _check_join(data, verification, earlier=earlier)
    verification.require(
        report.inputs.get("ledger") == ledger.head(data.entries), LEDGER, "the report is of another ledger"
    )
    if (stored := _stored(files, verification)) is None:
        return None
    verification.results = results = compute(data)
    comparison = ResultsComparison(report.format if earlier else None)
    comparison.compare(stored, results)
    differences = comparison.differences
    versions = stored.get("versions")
    if not _are_versions(versions) or versions.get("blind-census") != report.version:
        differences.append(f"versions: they are not those of {report.version}, which the ledger says wrote it")
    for detail in differences:
        verification.require(False, RESULTS, detail)
    compared = len(results.estimates) - sum(place.startswith("estimates(") for place in comparison.added)
    but = "the counts and findings beside them" if comparison.retired else "every other number"
    verification.checked.append(f"{compared} estimates and {but}, recomputed from {len(data.rows):,} rows")
    if not draws_as_released():
        why = "the numpy that is installed here draws other random numbers"
        verification.cannot_check(f"simulated limits, beyond {SIMULATED}", why)
    if earlier:
        _say_what_has_changed(report.version, comparison, verification)
        return results
    if not differences:
        results = replace(with_stored_digits(replace(results, versions={}), stored), versions=stored["versions"])
    _check_rendered(files, results, verification)
    if not verification.ok and report.version != VERSION:
        why = f"it says that version {report.version} wrote it, and this is {VERSION}. If that one is later, upgrade"
        verification.cannot_check("whether another version would agree", why)
    return results


def _say_what_has_changed(version: str, comparison: ResultsComparison, verification: Verification) -> None:
    verification.earlier_release = version
    why = "this version words and lays them out in another way, so an edit to them would not be noticed"
    verification.cannot_check(f"the tables, figures, pages and sentences that version {version} wrote", why)
    for what, values in comparison.retired.items():
        verification.cannot_check(what, f"version {version} made them by a method that has since been replaced")
        verification.retired += values
    added = [place for place in comparison.added if place.startswith("caveats(")]
    for places, what in ((added, "lacks"), (comparison.dropped, "has, and this version does not give")):
        if codes := ", ".join(place.removeprefix("caveats(")[:-1][:60] for place in places):
            verification.cannot_check(f"the caveats that it {what}", codes)


def _are_versions(stated: object) -> TypeGuard[dict[str, str]]:
    """They cannot be recomputed, and the methods quote them, so they may hold nothing but version numbers."""
    return isinstance(stated, dict) and all(
        name in _PACKAGES and isinstance(version, str) and _VERSION.fullmatch(version)
        for name, version in stated.items()
    )


def _stored(files: Files, verification: Verification) -> dict[str, Any] | None:
    """results.json as it is, whatever its hash, so that an edit is shown number by number."""
    try:
        stored = json.loads(files.fetch(RESULTS) or b"", object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        verification.require(False, RESULTS, "it is not a JSON object that has each key once")
        return None
    if isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise newer_format(RESULTS, stored["format"])
    return stored


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers differ on which of two values a repeated key has, so a reader could be shown the one not checked."""
    if len(by_key := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return by_key


def _included(data: Dataset) -> list[Snapshot]:
    return [snapshot for snapshot in data.snapshots if snapshot.name not in data.design.exclude]


def _check_population(data: Dataset, verification: Verification, *, with_text: bool) -> None:
    ids = {row.id for row in data.rows}
    joined = len(ids) == len(data.rows) and ids == data.outcomes.keys()
    verification.require(joined, ROWS, "its rows are not those that were joined")
    included, logged, rebuilt = _included(data), set[str](), set[str]()
    for snapshot in included:
        (rebuilt if snapshot.summary.rebuilt else logged).update(snapshot.ids())
    # A row that was made from a transcript yields to another snapshot's row for the same event. No other may be lost.
    superseded = rebuilt - logged - ids if len(included) > 1 else set()
    verification.require(ids == (logged | rebuilt) - superseded, ROWS, "its rows are not those that were frozen")
    if superseded and not with_text:
        why = "they are said to be copies of another snapshot's rows, which only the text can show"
        verification.cannot_check(f"the leaving out of {len(superseded):,} of the frozen rows", why)


def _check_join(data: Dataset, verification: Verification, *, earlier: bool) -> None:
    join = ledger.latest(data.entries, "join")
    sources = {name: value for name, value in (join.inputs if join else {}).items() if name.startswith("frozen/")}
    of_these = sources == {f"frozen/{snapshot.name}": snapshot.hash for snapshot in _included(data)}
    verification.require(of_these, LEDGER, "the outcomes are not those of the snapshots that were reported")
    current = earlier or (join is not None and join.inputs.get("join_rules") == str(JOIN_RULES))
    verification.require(current, LEDGER, "the outcomes were not joined under this version's rules")


def _check_rendered(files: Files, results: Results, verification: Verification) -> None:
    fresh = public_files(results)
    del fresh[RESULTS]
    for name, content in fresh.items():
        if name in files.recorded:
            same = files.fault(name, content) is None
            same = same or (name.endswith(".pdf") and drawn_alike(files.fetch(name) or b"", content))
            verification.require(same, name, "it is not what the recomputed results give")
        else:
            verification.require(False, name, "the results give this file, and the ledger does not record it")
    for name in sorted(files.recorded.keys() - fresh.keys() - {RESULTS, ROWS, WRITTEN_RULES, PAGE}):
        verification.require(not name.startswith("reports/"), name, "the results give no such file")
    verification.checked.append(f"{len(fresh)} tables, figures, pages and texts, written again from those numbers")
