"""A bundle: which files it holds, the excerpts and metadata that are made for it, and safe reading of a stranger's."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import compress
from pathlib import Path
from string import Template

from census.protocol.keys import PROTOCOL
from frozen import facts, passes, snapshots
from frozen.catalogue import Supplied
from frozen.dataset import OPERATOR, PAGE, SKELETON
from frozen.design import recorded_design
from frozen.draws import DRAWS
from frozen.errors import InputError
from frozen.events import Transcript
from frozen.facts import EVIDENCE, INDEXED, NOTES, OUTLINES, READS, TEXTS, TRANSCRIPTS, session_tag
from frozen.files import stays_inside
from frozen.firings import Evidence, LoggedRead
from frozen.ledger import LEDGER
from frozen.outcomes import OUTCOMES
from frozen.packing import Unpacker
from frozen.plain import markdown
from frozen.records import FORMAT, Record, decode, encode_document, sha256
from frozen.snapshots import Snapshot
from frozen.store import FileFault, Files
from reports.files import skeleton
from reports.results import Results

MARKER = "bundle.json"
EXCERPTS = "excerpts/"
"""A snapshot's file stands here, under its own path, when the lines of some sessions are left blank."""
METADATA = frozenset({MARKER, LEDGER, snapshots.SUMS, "README.md", "CITATION.cff", ".zenodo.json", SKELETON})
"""What a bundle holds besides the files that the ledger records."""

MAX_FILES = 20_000
MAX_BYTES = 4 * 1024**3
_MAX_RATIO = 200
_SMALL = 32 * 1024**2
_PUBLIC_PARTS = {
    "frozen": (facts.IDS, facts.CONTENTS, snapshots.SUMS),
    "judging": (passes.PLAN, passes.VERDICTS, passes.TALLY),
}
_LEFT_BY_SYSTEMS = re.compile(r"(^|/)(\.DS_Store|\._[^/]*|Thumbs\.db|desktop\.ini)$")
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError, ValueError)


class Marker(Record, frozen=True):
    format: int
    with_text: bool


def is_public(name: str) -> bool:
    """Whether a recorded file is text-free. Outside reports/, a new kind of file is private until it is added here."""
    area, part = name.partition("/")[0], name.rpartition("/")[2]
    if area == "reports":
        return not name.startswith((PAGE, OPERATOR))
    return name in (OUTCOMES, DRAWS) or part in _PUBLIC_PARTS.get(area, ())


def is_optional(name: str) -> bool:
    """A private file that no check reads. Logs and sources can tell of sessions that have no row."""
    part = name.rpartition("/")[2]
    return name.startswith("frozen/") and (part == snapshots.SOURCES or part.startswith(snapshots.LOG_PREFIX))


def is_bundle(path: Path) -> bool:
    return path.is_file() or (path / MARKER).is_file()


class Bundle(Files):
    """An archive, or the folder that it was unpacked to."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._zip: zipfile.ZipFile | None = None
        if path.is_dir():
            files = (f.relative_to(path).as_posix() for f in path.rglob("*") if f.is_file() and not f.is_symlink())
            self._names = {name for name in files if not _LEFT_BY_SYSTEMS.search(name)}
        else:
            self._names = self._open()
        if MARKER not in self._names and any(name.endswith(f"/{MARKER}") for name in self._names):
            self.close()
            raise InputError(
                f"{path} holds a bundle inside a folder. Unpack it, and name the folder that has {MARKER}."
            )
        if MARKER not in self._names or LEDGER not in self._names:
            raise self._malformed(f"it lacks {MARKER if MARKER not in self._names else LEDGER}")
        self.marker = decode(self.fetch(MARKER) or b"", Marker, MARKER)

    def _malformed(self, why: str) -> InputError:
        self.close()
        return InputError(f"{self._path} is not a bundle that can be read: {why}. Download it again.")

    def _open(self) -> set[str]:
        try:
            self._zip = zipfile.ZipFile(self._path)
        except _ZIP_ERRORS as error:
            raise self._malformed(f"it is no whole zip archive ({error})") from None
        members = [member for member in self._zip.infolist() if not member.is_dir()]
        size = sum(member.file_size for member in members)
        if len(members) > MAX_FILES or size > MAX_BYTES or size > max(_SMALL, _MAX_RATIO * self._path.stat().st_size):
            raise self._malformed(
                f"it unpacks past the limit of {MAX_FILES:,} files, 4 GB or {_MAX_RATIO} times its size"
            )
        for member in members:
            if not stays_inside(member.filename):
                raise self._malformed(f"it holds the unsafe name {member.filename[:80]!r}")
            # Only these two are unpacked no further than the size that the archive states.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self._malformed(f"{member.filename[:80]} is compressed in an unusual way")
        if len(names := {member.filename for member in members}) < len(members):
            raise self._malformed("it holds two files of one name")
        return names

    def fetch(self, name: str) -> bytes | None:
        if name not in self._names:
            return None
        try:
            if self._zip is None:
                return (self._path / name).read_bytes()
            with self._zip.open(name) as member:
                return member.read(self._zip.getinfo(name).file_size + 1)
        except _ZIP_ERRORS as error:
            raise InputError(f"{name} cannot be unpacked from {self._path} ({error}). Download it again.") from None

    def read(self, name: str) -> bytes:
        """An excerpt stands in for its file. `verify` checks it line by line."""
        return (self.fetch(EXCERPTS + name) or b"") if name in self.excerpts else super().read(name)

    @cached_property
    def excerpts(self) -> set[str]:
        """The files of which it holds only an excerpt."""
        names = {name.removeprefix(EXCERPTS) for name in self._names if name.startswith(EXCERPTS)}
        return {name for name in names - self._names if name.rpartition("/")[2] in facts.INDEXED}

    @property
    def with_text(self) -> bool:
        """By what it holds as well as by what it says, so that no private file goes unchecked."""
        held = (name for name in self.recorded if name in self._names and not is_public(name))
        return self.marker.with_text or any(held) or bool(self.excerpts) or PROTOCOL in self._names

    def names(self) -> set[str]:
        """Those that the ledger must account for."""
        loose = {name for name in self._own_names if name == PROTOCOL or name.startswith(f"{OPERATOR}/")}
        excerpts = {EXCERPTS + name for name in self.excerpts & self.recorded.keys()}
        return self._own_names - METADATA - excerpts - (loose if self.with_text else set())

    @property
    def compiled(self) -> set[str]:
        """In an unpacked bundle, what a reader may have made by compiling the paper."""
        return set() if self._zip else {name for name in self._names if name.startswith("reports/paper.")} - {SKELETON}

    @property
    def _own_names(self) -> set[str]:
        return self._names - self.compiled

    def faults(self) -> Iterator[tuple[str, FileFault]]:
        """Against the bundle's own list of hashes, which also covers what the ledger does not."""
        if (listing := self.fetch(snapshots.SUMS)) is None:
            yield snapshots.SUMS, "missing"
            return
        lines = (line.partition("  ") for line in listing.decode(errors="replace").split("\n")[:-1])
        stated = {name: content for content, _, name in lines}
        for name in sorted(stated.keys() | self._own_names - {snapshots.SUMS}):
            if (data := self.fetch(name)) is None or sha256(data) != stated.get(name):
                yield name, "missing" if data is None else "changed" if name in stated else "unexpected"

    def close(self) -> None:
        if self._zip is not None:
            self._zip.close()


_WITHHELD = (
    "It holds no prompt, judge's reason, note name, path or session id. The ledger holds the hashes of the files that "
    "do, so that their owner can show them later; without them, verdicts and outcomes are taken as recorded."
)
_WITH_TEXT = (
    "It holds the study's text: its rows, the events of their sessions, and the judge's requests and replies. Sessions "
    "with no row are left out; a file that had some stands under `excerpts/`, with their lines blank."
)
_MARKS = {
    "synthetic": "The data are synthetic.",
    "screening": "The verdicts come from a small local model, and are for screening only.",
}


def bundle_metadata(files: Files, results: Results, *, with_text: bool) -> dict[str, bytes]:
    """The files that describe a bundle to its reader and to an archive. They follow from the ledger and the results."""
    design, head, version = recorded_design(files.entries), files.entries[-1].hash, files.entries[-1].version
    assert design is not None
    licence = design.licence
    marks = [_MARKS[caveat.code] for caveat in results.caveats if caveat.code in _MARKS]
    readme = Template(Path(__file__).with_name("bundle.md").read_text(encoding="utf-8")).substitute(
        title=markdown(design.title),
        contents=" ".join([_WITH_TEXT if with_text else _WITHHELD, *marks]),
        licence=f"Licence: {markdown(licence)}." if licence else "Its authors have stated no licence.",
        version=version,
        head=head,
    )
    authors = [{"name": name} for name in design.authors or ["Anonymous"]]
    abstract = f"The data and results of a census made with blind-census {version}. The head of its ledger is {head}."
    licensed = {"license": licence} if licence else {}
    citation = {
        "cff-version": "1.2.0",
        "message": "If you use these data, please cite them.",
        "type": "dataset",
        "title": design.title,
        "abstract": abstract,
        "date-released": results.day,
        "authors": authors,
        **licensed,
    }
    zenodo = {
        "upload_type": "dataset",
        "title": design.title,
        "description": abstract,
        "publication_date": results.day,
        "creators": authors,
        **licensed,
    }
    # A JSON value is a YAML value too, and needs no other escaping.
    cff = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in citation.items())
    return {
        "README.md": readme.encode(),
        "CITATION.cff": cff.encode(),
        ".zenodo.json": encode_document(zenodo),
        MARKER: encode_document(Marker(FORMAT, with_text)),
        SKELETON: skeleton(),  # Not the author's own copy, in which anything may be written.
    }


class Excerpts:
    """The lines of a study's snapshots that tell of some sessions, for a bundle with text.

    A line that is left out is left blank, so the others keep their numbers. Each line has its own hash in the
    snapshot's index, which also says which sessions it tells of, so a reader can check what stays.
    """

    def __init__(self, frozen: Sequence[Snapshot], sessions: Set[str]) -> None:
        self.files: dict[str, bytes] = {}
        """Each file that has a line left out, by its name in the study."""
        self.transcripts: list[Transcript] = []
        """All that stay, whole."""
        for snapshot in (snapshot for snapshot in frozen if snapshot.self_contained):
            self._cut_format_1(snapshot, sessions)
        facts, unpacker = frozen[0].facts, Unpacker(frozen[0].facts)
        tags = set(map(session_tag, sessions))
        wanted = {
            part: {number for number, line in enumerate(lines) if not tags.isdisjoint(line.sessions)}
            for part, lines in facts.index.items()
        }
        wanted[OUTLINES] = wanted[TRANSCRIPTS] = unpacker.with_bases(wanted[OUTLINES])
        self.transcripts += unpacker.transcripts(unpacker.newest(wanted[OUTLINES]))
        self.supplied = [unpacker.supplied(notes) for _, notes in facts.records(NOTES, Supplied)]
        for _, record in facts.records(EVIDENCE, Evidence):
            unpacker.evidence(record)  # All evidence is of rows, so the texts that it uses stay.
        wanted[TEXTS] = {number for number, line in enumerate(facts.index[TEXTS]) if line.hash in unpacker.used}
        for part in INDEXED:
            for addition, numbers in facts.files(part):
                self._cut(addition.folder + part, addition.read(part), [number in wanted[part] for number in numbers])

    def _cut_format_1(self, snapshot: Snapshot, sessions: Set[str]) -> None:
        files = snapshot.whole_file(TRANSCRIPTS, Transcript)
        stays = [any(span.session in sessions for span in file.spans) for file in files]
        self.transcripts += compress(files, stays)
        self._cut(snapshot.path(TRANSCRIPTS), snapshot.read(TRANSCRIPTS), stays)
        reads = snapshot.whole_file(READS, LoggedRead)
        self._cut(snapshot.path(READS), snapshot.read(READS), [read.session in sessions for read in reads])

    def _cut(self, name: str, data: bytes, stays: Sequence[bool]) -> None:
        if not all(stays):
            lines = zip(data.split(b"\n")[:-1], stays, strict=True)
            self.files[name] = b"".join(line + b"\n" if stay else b"\n" for line, stay in lines)
