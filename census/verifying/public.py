"""The checks of the ledger, the snapshots and the passes that need no text, which a stranger can run on a bundle."""

from itertools import pairwise

from census.protocol.file import PRIVATE
from census.verifying.findings import Verification
from frozen import older, passes
from frozen.draws import DRAWS, ever_sampled, read_draws, trial_rows
from frozen.facts import CONTENTS, FIRINGS
from frozen.ledger import LEDGER, Entry
from frozen.outcomes import OUTCOMES
from frozen.passes import Pass, read_passes, read_trials
from frozen.snapshots import SUMS, checksums, snapshots
from frozen.store import Files
from judging.shuffle import faults, shuffled


def _may_write(entry: Entry, name: str) -> bool:
    if entry.step == "freeze":
        return name.rpartition("/")[0] == f"frozen/{entry.subject}"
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
        verification.require(allowed.issuperset(ids), plan, f"round {number} holds rows not frozen, or not sampled")
    planned = {key for round_ in pass_.plan.rounds for key in round_.rows}
    asked = (
        row in allowed if definition.imported else (row, verdict.seal) in planned
        for row, verdict in pass_.verdicts.items()
    )
    verdicts = passes.path(pass_.name, passes.VERDICTS)
    verification.require(all(asked), verdicts, "it holds a verdict on a row that was never asked")
