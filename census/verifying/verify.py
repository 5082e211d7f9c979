"""Verify a study or a bundle: run every check in turn, and list every difference, not only the first.

A check is never skipped because of what a bundle says about itself. What cannot be checked is named.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from census.listener import Listener
from census.protocol.file import parse_protocol
from census.protocol.keys import PROTOCOL
from census.steps.own_files import BIBLIOGRAPHY
from census.verifying import text_free, with_text
from census.verifying.bundles import MARKER, Bundle, bundle_metadata, is_bundle, is_optional, is_public
from census.verifying.verification import Difference, Verification
from frozen import ledger, older
from frozen.dataset import RESULTS, Dataset
from frozen.errors import CensusError, InputError, NewerFormat, Stopped
from frozen.files import write_atomic
from frozen.ledger import LEDGER, BrokenChain
from frozen.store import Store
from reports.files import public_files
from reports.results import Results

_SHORTEST_HEAD = 12


def verify(
    path: Path, head: str | None = None, listener: Listener | None = None, fresh: Path | None = None
) -> Verification:
    """`path` is a study, a bundle, or an unpacked bundle.

    Nothing is written, except that a report by today's methods goes to the folder `fresh` if the checks pass.
    """
    if head is not None and len(head := head.strip().lower()) < _SHORTEST_HEAD:
        raise InputError(f"--head needs at least the first {_SHORTEST_HEAD} characters of the hash.")
    if fresh is not None and fresh.exists() and (not fresh.is_dir() or any(fresh.iterdir())):
        raise InputError(f"{fresh} is not an empty folder. Name a new one for --fresh.")
    if is_bundle(path):
        with closing(Bundle(path)) as bundle:
            return _Checks(bundle, listener or Listener()).run(head, fresh)
    if not any((path / name).exists() for name in (PROTOCOL, LEDGER, "frozen")):
        raise InputError(f"{path} is neither a study nor a bundle. Check the path.")
    return _Checks(Store(path), listener or Listener()).run(head, fresh)


def verified_dataset(path: Path, listener: Listener | None = None) -> Dataset:
    """What a bundle's results were computed from, if it verifies. The archive is open for as long as that is in use."""
    if not is_bundle(path):
        raise InputError(f"{path} is not a bundle. A study makes one with: census bundle OUT.zip")
    bundle = Bundle(path)
    verification = _Checks(bundle, listener or Listener()).run(None, None)
    if not verification.ok:
        bundle.close()
        raise Stopped(
            f"{path} does not verify ({verification.differences[0]}). `census verify` lists every difference."
        )
    return text_free.dataset_of(bundle)


def _stored_names(root: Path) -> set[str]:
    """Of reports/, where an author compiles a paper, only the results; and no hidden file, which systems leave."""
    paths = [root / RESULTS, *(path for part in ("frozen", "judging", "joins") for path in (root / part).rglob("*"))]
    return {path.relative_to(root).as_posix() for path in paths if path.is_file() and not path.name.startswith(".")}


class _Checks:
    def __init__(self, files: Store | Bundle, listener: Listener) -> None:
        self._files, self._listener = files, listener
        self._bundle = files if isinstance(files, Bundle) else None
        self._verification = Verification()

    def run(self, head: str | None, fresh: Path | None) -> Verification:
        files, verification = self._files, self._verification
        try:
            files.load()
        except BrokenChain as broken:
            verification.differences.append(Difference(LEDGER, "changed", str(broken)))
            return verification
        present = files.names() if isinstance(files, Bundle) else _stored_names(files.root)
        if not files.entries and (present or self._bundle):
            verification.differences.append(Difference(LEDGER, "missing"))
            return verification
        verification.head = ledger.head(files.entries)
        verification.checked.append(f"the chain of {len(files.entries)} ledger entries")
        if head is not None:
            self._check_head(head)
        self._check_hashes(present)
        text_free.check_ledger(files, verification)
        results = None
        if ledger.latest(files.entries, "freeze"):
            results = self._recompute()
        else:
            verification.cannot_check("any result", "the ledger records no snapshot")
        if self._bundle:
            self._check_bundle(self._bundle, results)
        if fresh is not None and verification.ok:
            _write_fresh(results, fresh)
        return verification

    @property
    def _with_text(self) -> bool:
        return self._bundle is None or self._bundle.with_text

    def _check_head(self, head: str) -> None:
        entries, verification = self._files.entries, self._verification
        place = next((place for place, entry in enumerate(entries) if entry.hash.startswith(head)), None)
        verification.require(place is not None, LEDGER, f"no entry has the hash {head}")
        if place is None:
            return
        verification.checked.append(f"that the chain holds {head}, the {entries[place].step} of {entries[place].time}")
        if later := ", ".join(dict.fromkeys(entry.step for entry in entries[place + 1 :])):
            why = "a head vouches only for what came before it. The last entry's hash covers everything"
            verification.cannot_check(f"the steps after that head ({later}) against any posted hash", why)

    def _check_hashes(self, present: set[str]) -> None:
        files, verification = self._files, self._verification
        expected = {name for name in files.recorded if self._with_text or is_public(name)}
        if self._bundle:
            expected = {name for name in expected - self._bundle.excerpts if not is_optional(name)}
        if isinstance(files, Store):
            expected -= {f"reports/{name}" for name in BIBLIOGRAPHY}  # They are the author's to complete.
            edited = (name for name in expected if name.startswith("reports/") and files.is_edited(name))
            if names := ", ".join(sorted(edited)):
                verification.cannot_check(f"your edits to {names}", "the study's own versions were checked")
        for name in sorted(expected | present):
            if fault := files.fault(name, files.fetch(name)):
                verification.differences.append(Difference(name, fault))
        verification.checked.append(f"the hashes of {len(expected | present)} files")
        if not self._with_text:
            verification.cannot_check(
                "the verdicts, outcomes and rows against the withheld text",
                "the logs, the transcripts' events and the judge's requests and replies are not in this bundle, so "
                "these are taken as the ledger records them",
            )

    def _recompute(self) -> Results | None:
        files, verification, results = self._files, self._verification, None
        with self._listener.task("Verifying", 3) as advance:
            for check in (text_free.check_snapshots, text_free.check_order):
                with self._as_difference():
                    check(files, verification)
            advance(1)
            if self._with_text:
                self._check_text()
            advance(1)
            if files.entries[-1].step == "report":
                with self._as_difference():
                    results = text_free.check_results(files, verification, with_text=self._with_text)
            else:
                verification.cannot_check("the results", "no report is of the study as it stands (census report)")
            advance(1)
        return results

    def _check_text(self) -> None:
        files, verification = self._files, self._verification
        if (protocol := files.fetch(PROTOCOL)) is None:
            verification.differences.append(Difference(PROTOCOL, "missing"))
            return
        with self._as_difference(PROTOCOL):
            state = with_text.as_it_was_left(files, parse_protocol(protocol, PROTOCOL))
            checks = [with_text.check_firings, with_text.check_replies, with_text.check_outcomes]
            if with_text.is_reported(state):
                checks.append(with_text.check_rows)
            elif not with_text.has_recorded_protocol(state) and self._bundle:
                verification.require(False, PROTOCOL, "it is not the protocol that the ledger records")
            elif not with_text.has_recorded_protocol(state):
                verification.cannot_check(PROTOCOL, "it has changed since the ledger recorded it (census report)")
            if self._bundle:
                with self._as_difference():
                    with_text.check_excerpts(self._bundle, verification)
                why = "they show the same results with names, and are checked by their hashes alone"
                verification.cannot_check("report.html and the operator's tables", why)
            for check in checks:
                with self._as_difference():
                    check(state, verification)

    def _check_bundle(self, bundle: Bundle, results: Results | None) -> None:
        verification, last = self._verification, bundle.entries[-1]
        verification.require(last.step == "report", LEDGER, "a bundle's ledger must end with its report")
        verification.require(results or not verification.ok, LEDGER, "it records no snapshot to recompute from")
        verification.require(not bundle.growing, LEDGER, "it leaves files open to change, as no bundle's ledger does")
        true_of_itself = (bundle.marker.format, bundle.marker.with_text) == (last.format, bundle.with_text)
        verification.require(true_of_itself, MARKER, "it misstates the bundle's format, or whether it holds text")
        if older.by_earlier_version(last):
            verification.cannot_check("its README and citation files", "this version words them in another way")
        elif results:
            for name, content in bundle_metadata(bundle, results, with_text=bundle.with_text).items():
                verification.require(bundle.fetch(name) == content, name, "it is not what the ledger and results give")
        for name in sorted(bundle.compiled):
            verification.cannot_check(name, "it is no part of the bundle. Compile paper.tex yourself")
        named = {difference.file for difference in verification.differences}
        verification.differences += [Difference(*fault) for fault in bundle.faults() if fault[0] not in named]

    @contextmanager
    def _as_difference(self, file: str = LEDGER) -> Iterator[None]:
        """Files that match their hashes can still contradict each other, and a stranger's may do so in any way."""
        try:
            yield
        except NewerFormat:
            raise
        except (CensusError, ArithmeticError, AssertionError, LookupError, TypeError, ValueError) as error:
            cause = str(error) if isinstance(error, CensusError) else f"the data contradict each other ({error!r})"
            if self._verification.ok:
                self._verification.require(False, file, cause)
            else:
                self._verification.cannot_check("whatever rests on the files named here", "they cannot be read")


def _write_fresh(results: Results | None, folder: Path) -> None:
    if results is None:
        raise InputError("--fresh needs a report to recompute, and this study has none as it stands: census report")
    for name, content in public_files(results).items():
        write_atomic(folder / name.removeprefix("reports/"), content)
