"""Pack a study for publication, in the same bytes each time."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from census.population.privacy import PrivacyRules
from census.population.state import State
from census.protocol.keys import PROTOCOL
from census.protocol.scaffold import refuse_overwriting
from census.steps.own_files import own_version, written_in
from census.steps.report import report
from census.verifying.bundles import EXCERPTS, Excerpts, bundle_metadata, is_optional, is_public
from census.verifying.verify import verify
from frozen.catalogue import SKILL_PREFIX, Described
from frozen.dataset import OPERATOR
from frozen.errors import InputError, Stopped
from frozen.events import Call, Event, Instructions, Listing, Prompt
from frozen.facts import FIRINGS, HOOK_FIRINGS
from frozen.files import write_output
from frozen.firings import Firing
from frozen.ledger import LEDGER, Stored
from frozen.plain import one_line
from frozen.records import sha256
from frozen.snapshots import SOURCES, SUMS, Snapshot, checksums, each_once, evidence_of, snapshots, transcripts_of
from frozen.store import Store
from joins.sessions.timelines import timelines
from judging.secrets import MASK, masked
from reports.wording import count

_SPDX_IDENTIFIER = re.compile(r"[A-Za-z0-9][A-Za-z0-9.+-]*")
_JSON_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+"')


def bundle(state: State, store: Store, out: Path, *, with_text: bool) -> str:
    """Returns the SHA-256 of the archive."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file to write.")
    frozen = snapshots(store)
    refuse_overwriting(out, store.root, frozen)
    excerpts = _publishable(state, frozen) if with_text else {}
    results = report(state, store)
    names = [name for name in store.recorded if is_public(name) or (with_text and _is_of_rows(name, frozen))]
    files = {name: store.read(name) for name in names if name not in excerpts}
    if with_text:
        folder = store.root / "reports"
        with_names = (name for name in written_in(folder) if f"reports/{name}".startswith(OPERATOR))
        files |= {f"reports/{name}": own_version(folder, name).read_bytes() for name in with_names}
        files[PROTOCOL] = (store.root / PROTOCOL).read_bytes()
        files |= {EXCERPTS + name: content for name, content in excerpts.items()}
        # A log that is no plain text, such as a workbook, cannot be searched for secrets. Its rows are frozen too.
        files = {name: data for name, data in files.items() if not (is_optional(name) and b"\0" in data)}
        _refuse_secrets(files)
    files |= {LEDGER: store.fetch(LEDGER) or b"", **bundle_metadata(store, results, with_text=with_text)}
    files[SUMS] = checksums({name: Stored(sha256(data), len(data)) for name, data in files.items()})
    archive = _zipped(files)
    if excerpts:
        _check(archive)
    write_output(out, archive)
    _remark_on_licence(state)
    return sha256(archive)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)  # Dated 1980, and marked alike on every system.
            member.create_system, member.external_attr = 3, 0o100644 << 16
            packed.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def _is_of_rows(name: str, frozen: Sequence[Snapshot]) -> bool:
    """The list of sources names every transcript that was read. The logs go in only if all their lines are rows."""
    if not is_optional(name):
        return True
    summaries = (snapshot.summary for snapshot in frozen)
    only_rows = all(
        s.log.rows == s.log.firings and not (s.catalogue or s.other_projects or s.logged_reads) for s in summaries
    )
    return only_rows and not name.endswith(SOURCES)


def _publishable(state: State, frozen: Sequence[Snapshot]) -> dict[str, bytes]:
    """The excerpts that leave out the sessions with no row. Refuses if anything that stays is sensitive."""
    population = state.population
    with_rows = {row.session for row in population.firings}
    sessions = with_rows | population.sessions.keys()
    excerpts = Excerpts(frozen, sessions)
    if reason := next(_sensitive(state, frozen, excerpts, sessions), None):
        raise InputError(
            f"--with-text would publish text that is sensitive, or may be: {reason}. A row cannot be left out without "
            "changing the results, so bundle without --with-text."
        )
    if others := {span.session for file in excerpts.transcripts for span in file.spans} - with_rows:
        state.listener.note(
            f"Warning: the bundle also holds {count(len(others), 'session')} with no row, on which results depend: "
            "the original of a fork, a continuation, a session in the same file, or one in which a skill was typed."
        )
    return excerpts.files


def _sensitive(state: State, frozen: Sequence[Snapshot], excerpts: Excerpts, sessions: set[str]) -> Iterator[str]:
    """Why it is. The rows of an excluded snapshot count too, since the bundle holds them."""
    population, rules = state.population, state.population.privacy
    yield from population.withheld.values()
    if rules == PrivacyRules() and not any(snapshot.summary.sensitive_sessions for snapshot in frozen):
        return
    packed = timelines(excerpts.transcripts)
    excluded = (row for row in each_once(frozen, FIRINGS, Firing) if row.id not in population.windows)
    beside = (firing for firing in each_once(frozen, HOOK_FIRINGS, Firing) if firing.session in sessions)
    every = timelines(transcripts_of(frozen))
    yield from rules.sensitive((*excluded, *beside), every).values()
    yield from filter(None, (rules.of_session(name, timeline) for name, timeline in packed.items()))
    entries = {entry for file in excerpts.transcripts for event in file.events for entry in _entries(event)}
    for notes in excerpts.supplied:
        entries |= {Described(note.name, note.about) for note in notes.notes}
        entries |= {Described(name, text) for name, text in notes.texts.items()}
        entries |= {Described(file.path, at.text or "") for file in notes.files for at in file.versions}
    if any(map(rules.is_private_entry, entries)):
        yield "a prompt, the agent's words, a note or an instruction file in a row's session matches [privacy]"
    for evidence in evidence_of(frozen):
        texts = (evidence.work, *evidence.note_texts, *evidence.loaded.values())
        if any(map(rules.is_private_text, filter(None, texts))):
            yield "the agent's work, or the text of a note, matches privacy.prompts"


def _entries(event: Event) -> Iterator[Described]:
    """The names and texts that an event holds."""
    if isinstance(event, Prompt):
        yield from (Described("", event.text), Described("", event.last_words))
    elif isinstance(event, Call) and event.command:
        yield Described("", event.command)
    elif isinstance(event, Listing):
        yield from (Described(skill.path or SKILL_PREFIX + skill.name, skill.about) for skill in event.skills)
    elif isinstance(event, Instructions):
        yield from (Described(file.path, file.text) for file in event.files)


def _refuse_secrets(files: Mapping[str, bytes]) -> None:
    """A frozen text cannot be masked, since a reader checks its hash."""
    private = (name for name in files if not is_public(name) and not name.startswith("reports/"))
    for name in private:
        for text in _texts_in(name, files[name]):
            if (safe := masked(text)) != text:
                around = one_line(safe.partition(MASK)[0][-50:] + MASK, 60)
                raise InputError(
                    f"--with-text would publish a secret: '{around}', in {name}. A frozen text cannot be changed, so "
                    "bundle without --with-text, or start a new study without that session."
                )


def _texts_in(name: str, data: bytes) -> Iterator[str]:
    """Each distinct string in a file of JSON, and the whole text of a log or of any other file."""
    text, is_json = data.decode(errors="replace"), name.endswith((".jsonl", ".json", ".ndjson"))
    if is_optional(name) or not is_json:
        yield text
    if is_json:
        for quoted in dict.fromkeys(_JSON_STRING.findall(text)):
            with suppress(ValueError):  # A log may have a damaged line.
                yield json.loads(quoted)


def _check(archive: bytes) -> None:
    """Leaving sessions out must have changed nothing that a reader will recompute."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "bundle.zip").write_bytes(archive)
        differences = verify(path).differences
    if differences:
        raise Stopped(
            f"This bundle would not verify ({differences[0]}), so it was not written. "
            "Run `census verify` on the study, or bundle without --with-text."
        )


def _remark_on_licence(state: State) -> None:
    licence, remedy = (
        state.protocol.report.licence,
        'Set licence = "CC-BY-4.0", or another SPDX identifier, under [report] in study.toml.',
    )
    if licence is None:
        state.listener.note(f"Warning: the protocol states no licence, so Zenodo would apply its default one. {remedy}")
    elif not _SPDX_IDENTIFIER.fullmatch(licence):
        state.listener.note(f"Warning: Zenodo will not recognise the licence '{licence}'. {remedy}")
