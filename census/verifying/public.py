"""The checks that need no text, which a stranger can run on a bundle."""

import json

from census.verifying.findings import Difference, Verification
from frozen import passes
from frozen.dataset import RESULTS, ROWS, Dataset, Row, read_outcomes
from frozen.draws import DRAWS, ever_sampled, read_draws
from frozen.ledger import LEDGER, head
from frozen.passes import Pass, read_passes
from frozen.records import FORMAT, decode_lines, encode, newer_format
from frozen.snapshots import SUMS, checksums, snapshots
from frozen.store import Files
from judging.shuffle import faults, shuffled


def check_snapshots(files: Files, found: Verification) -> None:
    for one in snapshots(files):
        parts = {name.rpartition("/")[2]: stored for name, stored in one.entry.outputs.items()}
        del parts[SUMS]
        found.require(files.read(one.path(SUMS)) == checksums(parts), one.path(SUMS), "it differs from the ledger")
        later = files.entries[files.entries.index(one.entry) + 1 :]
        rewritten = [name for entry in later for name in (*entry.outputs, *entry.removed) if name in one.entry.outputs]
        found.require(not rewritten, LEDGER, f"a later entry rewrites the snapshot {one.name}")


def check_order(files: Files, found: Verification) -> None:
    frozen = {row for snapshot in snapshots(files) for row in snapshot.ids()}
    draws = read_draws(files)
    for fault in faults(draws, frozen):
        found.require(False, DRAWS, fault)
    every = read_passes(files)
    for one in every:
        question = one.definition.question.name
        sampled = ever_sampled(draws, question)
        _check_pass(one, sampled if one.definition.repeats else frozen, found)
    if every:
        found.checked.append("the shuffle of every pass, and every draw of the sample")


def _check_pass(one: Pass, allowed: set[str], found: Verification) -> None:
    plan, definition = passes.path(one.name, passes.PLAN), one.definition
    for number, round in enumerate(one.plan.rounds, 1):
        ids = [row for row, _ in round.rows]
        found.require(
            ids == shuffled(ids, definition.seed, definition.purpose),
            plan,
            f"round {number} is not in the seeded order",
        )
        found.require(allowed.issuperset(ids), plan, f"round {number} holds rows that were not frozen, or not sampled")
    planned = {key for round in one.plan.rounds for key in round.rows}
    answered = (
        row in allowed if definition.imported else (row, verdict.seal) in planned
        for row, verdict in one.verdicts.items()
    )
    found.require(
        all(answered), passes.path(one.name, passes.VERDICTS), "it holds a verdict on a row that was never asked"
    )


def check_results(files: Files, found: Verification) -> None:
    """The stored results are read as they are, so that an edit is shown number by number."""
    from reports.estimates.accounting import frozen_ids
    from reports.estimates.compare import compare
    from reports.estimates.compute import compute
    from reports.render.files import texts

    rows = decode_lines(files.read(ROWS), Row, ROWS)
    if not all(0 <= row.session < len(rows) for row in rows):
        return found.require(False, ROWS, "its sessions are not numbered from zero")
    data = Dataset.of(files, rows, read_outcomes(files), read_passes(files))
    ids = {row.id for row in rows}
    found.require(
        len(ids) == len(rows) and ids == data.outcomes.keys(), ROWS, "its rows are not those that were joined"
    )
    frozen, rebuilt = frozen_ids(data, excluded=False), sum(one.summary.rebuilt for one in data.snapshots)
    found.require(ids <= frozen and len(frozen - ids) <= rebuilt, ROWS, "its rows are not those that were frozen")
    found.require(
        files.entries[-1].inputs.get("ledger") == head(data.entries), LEDGER, "the report is of another ledger"
    )
    try:
        stored = json.loads(files.fetch(RESULTS) or b"")
    except (ValueError, RecursionError):
        return found.require(False, RESULTS, "it is not JSON")
    if isinstance(stored, dict) and isinstance(stored.get("format"), int) and stored["format"] > FORMAT:
        raise newer_format(RESULTS, stored["format"])
    results = compute(data, files.entries[-1].format)
    comparison = compare(stored, json.loads(encode(results)))
    found.differences += [Difference(RESULTS, "inconsistent", detail) for detail in comparison.differences]
    found.unchecked += comparison.unchecked
    if comparison.same_libraries and files.entries[-1].format == FORMAT:
        for name, text in texts(results).items():
            found.require(files.fault(name, text) is None, name, "it is not what the recomputed results give")
    rendered = "the pages and figures" if comparison.same_libraries else "the tables, pages and figures"
    found.unchecked.append(f"{rendered}, beyond their hashes")
    tolerance = "" if comparison.same_libraries else ", simulated limits to within 0.02 as the libraries differ"
    found.checked.append(
        f"{len(results.estimates)} estimates and every other number, recomputed from {len(rows):,} rows{tolerance}"
    )
    return None
