"""The order of the checks. Each one runs whatever the others found, so that every difference is listed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from census.listener import Listener
from census.population.state import State
from census.protocol.file import parse_protocol
from census.protocol.keys import PROTOCOL
from census.verifying import private, public
from census.verifying.bundles import Bundle, is_bundle, is_public
from census.verifying.findings import Difference, Verification
from frozen import ledger
from frozen.dataset import RESULTS
from frozen.errors import CensusError, InputError, NewerFormat
from frozen.ledger import LEDGER, BrokenChain
from frozen.store import Files, Store

_SHORTEST_HEAD = 12


def verify(path: Path, head: str | None = None, listener: Listener | None = None) -> Verification:
    """`path` is a study, a bundle, or an unpacked bundle. Nothing is written."""
    if head is not None and len(head) < _SHORTEST_HEAD:
        raise InputError(f"--head needs at least the first {_SHORTEST_HEAD} characters of the hash.")
    if is_bundle(path):
        with Bundle(path) as bundle:
            found = _verify(bundle, bundle.names(), head, listener, with_text=bundle.with_text)
            if bundle.entries:
                found.require(bundle.entries[-1].step == "report", LEDGER, "a bundle's ledger must end with its report")
            found.differences += [
                Difference(*fault) for fault in bundle.faults() if fault[0] not in {d.file for d in found.differences}
            ]
            return found
    if not any((path / name).exists() for name in (PROTOCOL, LEDGER, "frozen")):
        raise InputError(f"{path} is neither a study nor a bundle. Check the path.")
    store = Store(path)
    return _verify(store, _stored_names(path), head, listener, with_text=True)


def _stored_names(root: Path) -> list[str]:
    """Of reports/, where an author compiles a paper, only the results; and no hidden file, which systems leave."""
    paths = [root / RESULTS, *(path for part in ("frozen", "judging", "joins") for path in (root / part).rglob("*"))]
    return sorted(
        path.relative_to(root).as_posix() for path in paths if path.is_file() and not path.name.startswith(".")
    )


def _verify(
    files: Files, present: Iterable[str], head: str | None, listener: Listener | None, *, with_text: bool
) -> Verification:
    found, present = Verification(), set(present)
    try:
        files.load()
    except BrokenChain as broken:
        found.differences.append(Difference(LEDGER, "changed", str(broken)))
        return found
    if not files.entries and present:
        found.differences.append(Difference(LEDGER, "missing"))
        return found
    found.head = ledger.head(files.entries)
    found.checked.append(f"the chain of {len(files.entries)} ledger entries")
    if head is not None:
        anchor = next((entry for entry in files.entries if entry.hash.startswith(head.strip().lower())), None)
        found.require(anchor, LEDGER, f"no entry has the hash {head}")
        found.checked += [f"that the chain holds {head}, the {anchor.step} step of {anchor.time}"] if anchor else []
    expected = {name for name in files.recorded if with_text or is_public(name)}
    for name in sorted(expected | present):
        if fault := files.fault(name, files.fetch(name)):
            found.differences.append(Difference(name, fault))
    found.checked.append(f"the hashes of {len(expected)} files")
    if not with_text:
        found.unchecked.append(
            f"{len(files.recorded) - len(expected)} withheld files: the logs, the transcripts' events and the judge's "
            "requests and replies. So the verdicts and outcomes are taken as the ledger records them"
        )
    if any(entry.step == "freeze" for entry in files.entries):
        _recompute(files, found, listener or Listener(), with_text=with_text)
    return found


def _recompute(files: Files, found: Verification, listener: Listener, *, with_text: bool) -> None:
    reported = files.entries[-1].step == "report"
    checks: list[Callable[[], None]] = [
        lambda: public.check_snapshots(files, found),
        lambda: public.check_order(files, found),
    ]
    if with_text:
        checks.append(lambda: _check_text(files, found))
    if reported:
        checks.append(lambda: public.check_results(files, found))
    else:
        found.unchecked.append("the results, as there is no report of the study's present state (census report)")
    with listener.task("Verifying", len(checks)) as advance:
        for check in checks:
            with _as_difference(found):
                check()
            advance(1)


def _check_text(files: Files, found: Verification) -> None:
    if (data := files.fetch(PROTOCOL)) is None:
        found.differences.append(Difference(PROTOCOL, "missing"))
        return
    state = State(files, parse_protocol(data, PROTOCOL))
    checks = [private.check_firings, private.check_replies, private.check_outcomes]
    if state.reported_on:
        checks.append(private.check_rows)
    elif not state.protocol_recorded:
        found.unchecked.append(f"{PROTOCOL}, which has changed since the ledger recorded it (census report)")
    for check in checks:
        with _as_difference(found):
            check(state, found)


@contextmanager
def _as_difference(found: Verification) -> Iterator[None]:
    """Files that match their hashes can still contradict each other, and a stranger's may do so in any way."""
    try:
        yield
    except NewerFormat:
        raise
    except (CensusError, ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
        cause = str(error) if isinstance(error, CensusError) else f"the stored data contradict each other ({error!r})"
        if found.ok:
            found.differences.append(Difference(LEDGER, "inconsistent", cause))
        elif (skipped := "whatever rests on the files named here") not in found.unchecked:
            found.unchecked.append(skipped)
