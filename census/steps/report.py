"""Compute the results, and write every table, figure and page."""

from census.population.rows import public_rows
from census.population.state import State
from census.steps.join import ensure_outcomes
from frozen.dataset import OPERATOR, RESULTS, ROWS, SKELETON, Dataset
from frozen.files import write_atomic
from frozen.ledger import head
from frozen.records import decode, digest, encode_lines, sha256
from frozen.store import Store
from frozen.version import VERSION
from reports.results import Results


def report(state: State, store: Store) -> Results:
    ensure_outcomes(state, store)
    rows, names = public_rows(state)
    lines, last = encode_lines(rows), store.entries[-1]
    if (
        state.reported_on
        and last.version == VERSION
        and last.outputs[ROWS].sha256 == sha256(lines)
        and store.intact(last.outputs)
        and all((store.root / name).exists() for name in (SKELETON, f"{OPERATOR}/tables.md"))
    ):
        return decode(store.read(RESULTS), Results, RESULTS)

    from reports.estimates.compute import compute
    from reports.render.files import render, skeleton

    with state.listener.task("Reporting", 2) as advance:
        data = Dataset.of(store, rows, state.outcomes, state.passes)
        results = compute(data)
        advance(1)
        first = state.population.firings[:1]
        rendered = render(results, names, digest([(one.session, one.time, "page") for one in first], 32))
        advance(1)
    for old in (store.root / OPERATOR).glob("*.csv"):
        old.unlink()
    for name, content in rendered.operator.items():
        write_atomic(store.root / name, content)
    if not (store.root / SKELETON).exists():
        write_atomic(store.root / SKELETON, skeleton())
    files = {ROWS: lines, **rendered.recorded}
    gone = [name for name in store.recorded if name.startswith("reports/") and name not in files]
    store.commit("report", files=files, inputs={"ledger": head(data.entries)}, removed=gone)
    return results
