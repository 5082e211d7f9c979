"""The files that describe a bundle to its reader and to an archive. They follow from the ledger and the results."""

import json
from pathlib import Path
from string import Template

from census.verifying.bundles import MARKER, Marker
from frozen.dataset import SKELETON
from frozen.design import recorded_design
from frozen.plain import markdown
from frozen.records import FORMAT, encode_document
from frozen.store import Files
from reports.render.files import skeleton
from reports.results import Results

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


def wrapping(files: Files, results: Results, *, with_text: bool) -> dict[str, bytes]:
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
