"""Pack a study for publication, in the same bytes each time."""

import io
import json
import zipfile
from pathlib import Path
from string import Template

from census.population.state import State
from census.protocol.keys import PROTOCOL
from census.steps.report import report
from census.verifying.bundles import MARKER, Marker, is_public
from frozen.dataset import OPERATOR, SKELETON
from frozen.errors import InputError
from frozen.files import write_output
from frozen.ledger import LEDGER, Stored
from frozen.plain import markdown
from frozen.records import FORMAT, encode_document, sha256
from frozen.snapshots import SUMS, checksums
from frozen.store import Store
from reports.render.files import skeleton
from reports.results import Results

_README = Path(__file__).parent.parent / "verifying" / "bundle.md"
_WITHHELD = (
    "It holds no prompt, judge's reason, note name, path or session id. The ledger holds the hashes of the files that "
    "do, so that their owner can show them later; without them, verdicts and outcomes are taken as recorded."
)
_WITH_TEXT = "It holds the whole study: the logs, the transcripts' events, and the judge's requests and replies."


def bundle(state: State, store: Store, out: Path, *, with_text: bool) -> str:
    """Returns the SHA-256 of the archive."""
    if with_text and state.population.sensitive:
        raise InputError("--with-text would publish rows that are sensitive. Bundle without --with-text.")
    results = report(state, store)
    files = {name: store.read(name) for name in store.recorded if with_text or is_public(name)}
    if with_text:
        loose = (store.root / PROTOCOL, *(store.root / OPERATOR).glob("[!.]*"))
        files |= {path.relative_to(store.root).as_posix(): path.read_bytes() for path in loose}
    files |= {
        LEDGER: store.fetch(LEDGER) or b"",
        MARKER: encode_document(Marker(FORMAT, with_text)),
        SKELETON: skeleton(),  # Not the author's own copy, in which anything may be written.
        **_description(results, store.entries[-1].hash, with_text=with_text),
    }
    files[SUMS] = checksums({name: Stored(sha256(data), len(data)) for name, data in files.items()})
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name in sorted(files):
            member = zipfile.ZipInfo(name)  # Dated 1980, and marked alike on every system.
            member.create_system, member.external_attr = 3, 0o100644 << 16
            packed.writestr(member, files[name], zipfile.ZIP_DEFLATED)
    write_output(out, archive.getvalue())
    return sha256(archive.getvalue())


def _description(results: Results, head: str, *, with_text: bool) -> dict[str, bytes]:
    setting, version = results.setting, results.versions["blind-census"]
    marks = [one.note for one in results.caveats if one.code in ("synthetic", "screening")]
    readme = Template(_README.read_text(encoding="utf-8")).substitute(
        title=markdown(setting.title),
        contents=" ".join([_WITH_TEXT if with_text else _WITHHELD, *marks]),
        version=version,
        head=head,
    )
    authors = [{"name": name} for name in setting.authors or ["Anonymous"]]
    abstract = f"The data and results of a census made with blind-census {version}. The head of its ledger is {head}."
    citation = {
        "cff-version": "1.2.0",
        "message": "If you use these data, please cite them.",
        "type": "dataset",
        "title": setting.title,
        "abstract": abstract,
        "date-released": results.day,
        "authors": authors,
    }
    zenodo = {
        "upload_type": "dataset",
        "title": setting.title,
        "description": abstract,
        "publication_date": results.day,
        "creators": authors,
    }
    # A JSON value is a YAML value too, and needs no other escaping.
    cff = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in citation.items())
    return {"README.md": readme.encode(), "CITATION.cff": cff.encode(), ".zenodo.json": encode_document(zenodo)}
