"""Compute the results and write the report; or, from the same results, one breakdown or an experiment's plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from census.inputs.logs.table import fold
from census.population.rows import public_rows
from census.population.state import State
from census.steps.join import ensure_outcomes
from census.steps.listings import rule_texts
from census.steps.own_files import is_whole, make_room, own_version
from frozen.catalogue import Described
from frozen.dataset import OPERATOR, RESULTS, ROWS, SKELETON, WRITTEN_RULES, Dataset
from frozen.errors import InputError
from frozen.files import read_input, write_atomic
from frozen.ledger import head
from frozen.records import decode, digest, encode_document, encode_lines, sha256
from frozen.store import Store
from frozen.version import VERSION
from judging.secrets import masked_widely
from reports.document import Table
from reports.names import Names
from reports.notebook import ShownResults, shown
from reports.results import Results
from reports.results.plan import ExperimentPlan

_NAMES = f"{OPERATOR}/names.json"
"""The key to the numbers by which results.json refers to notes, written rules and groups."""


def report(state: State, store: Store) -> Results:
    ensure_outcomes(state, store)
    rows, note_names, rules = public_rows(state)
    lines, last = encode_lines(rows), store.entries[-1]
    if (
        state.reported_on
        and last.version == VERSION
        and last.outputs[ROWS].sha256 == sha256(lines)
        and store.intact(last.outputs)
        and is_whole(store.root / "reports")
    ):
        return decode(store.read(RESULTS), ShownResults, RESULTS)

    from census.steps.row_cards import example_misses, rows_behind
    from reports.estimates.claims import RATERS
    from reports.estimates.compute import results_of
    from reports.estimates.tables import Tables
    from reports.files import render

    with state.listener.task("Reporting", 2) as advance:
        tables = Tables(Dataset.of(store, rows, state.outcomes, state.passes, rules))
        results, view, ledger = results_of(tables), tables.view(), head(tables.data.entries)
        del tables, rows  # A million rows are most of the memory, and the page needs only the two tables.
        advance(1)
        names = replace(_private_names(state, note_names), misses=example_misses(state, results, view, note_names))
        salt = digest([(firing.session, firing.time, "page") for firing in state.population.firings[:1]], 32)
        rendered = render(results, names, partial(rows_behind, state, view, names), salt)
        advance(1)
    files = {ROWS: lines, **({WRITTEN_RULES: encode_document(rules)} if rules else {}), **rendered.recorded}
    _write_unrecorded(state, store, files, rendered.operator | {_NAMES: encode_document(names)})
    gone = [name for name in store.recorded if name.startswith("reports/") and name not in files]
    raters = {used.question: used.rater for used in results.corrections if used.by == "human" and not used.blocked_by}
    facts = {RATERS: raters} if raters else {}
    store.commit("report", files=files, inputs={"ledger": ledger}, facts=facts, removed=gone)
    return shown(results)


def stored_names(root: Path) -> Names:
    """The names of the study's last report."""
    return decode(read_input(root / _NAMES, "list of names"), Names, _NAMES)


def _private_names(state: State, note_names: Sequence[str]) -> Names:
    rules = [Described(rule.name, masked_widely(rule.about)) for rule in rule_texts(state)]
    rule_names = [rule.name for rule in state.written_rules.numbered] if rules else []
    return Names(note_names, rules, rule_names, state.groups.names)


def _write_unrecorded(state: State, store: Store, recorded: Mapping[str, bytes], operator: Mapping[str, bytes]) -> None:
    """It also makes room for the recorded files, which the store writes."""
    from reports.files import skeleton

    folder, unrecorded = store.root / "reports", {**operator, SKELETON: skeleton()}
    earlier: dict[str, set[str]] = {}
    for entry in store.entries:
        for name, stored in entry.outputs.items() if entry.step == "report" else ():
            earlier.setdefault(name.removeprefix("reports/"), set()).add(stored.sha256)
    files = {name.removeprefix("reports/"): content for name, content in {**recorded, **unrecorded}.items()}
    make_room(folder, files, state.listener, earlier)
    for name, content in unrecorded.items():
        write_atomic(own_version(folder, name.removeprefix("reports/")), content)


def breakdown_table(results: Results, names: Names, by: str, rates: list[str]) -> Table:
    """With no `rates`, the main ones."""
    from reports.sections.groups import ByGroup

    groups = ByGroup(results, names)
    known = {groups.title(breakdown.by): breakdown for breakdown in results.breakdowns}
    chosen = next((known[title] for title in known if fold(title) == fold(by)), None)
    if chosen is None:
        others = f"They do differ in: {', '.join(title.replace(' ', '-') for title in known)}. " if known else ""
        raise InputError(
            f"The rows cannot be grouped by '{by}': they do not differ in it, or it is not known. {others}"
            "For a column of the log, set log.groups and freeze again."
        )
    ids = list(dict.fromkeys(rate.id for group in chosen.groups for rate in group.estimates))
    if unknown := next((rate for rate in rates if rate not in ids), None):
        nearest = ", ".join(get_close_matches(unknown, ids, n=5, cutoff=0))
        raise InputError(f"This study has no measured rate '{unknown}'. The nearest are: {nearest}.")
    return groups.table(chosen, rates or chosen.main)


def plan(state: State, store: Store, effect: float, arms: int = 2, undecided: float | None = None) -> ExperimentPlan:
    from reports.estimates import plan as estimates

    estimates.check_request(effect, arms, undecided)
    ensure_outcomes(state, store)
    data = Dataset.of(store, public_rows(state).rows, state.outcomes, state.passes)
    times = {firing.id: firing.time for firing in state.population.firings}
    return estimates.plan(data, times, effect, arms, undecided)
