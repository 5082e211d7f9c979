"""Edit a study or an unpacked bundle and mend every hash, as a careful forger would. Only recomputing can tell."""

import json
import shutil

from msgspec.structs import replace

from census import Study
from frozen import ledger
from frozen.ledger import Stored
from frozen.records import sha256
from frozen.snapshots import checksums


def unpacked(archive, folder):
    shutil.unpack_archive(archive, folder)
    return Study(folder)


def _stored(path):
    return Stored(sha256(data := path.read_bytes()), len(data))


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # A snapshot's files are read-only.
    path.write_bytes(data)


def mend(root, edit_entry=lambda entry: entry):
    """Chain the ledger again over the files as they are now. `edit_entry` may return None to drop an entry."""
    entries = ledger.parse((root / "ledger.jsonl").read_bytes())
    old_head, lines, previous = entries[-1].hash, [], ""
    entries = list(filter(None, map(edit_entry, entries)))
    last_writer = {name: entry for entry in entries for name in entry.outputs}
    for entry in entries:
        held = [name for name in entry.outputs if last_writer[name] is entry and (root / name).exists()]
        outputs = entry.outputs | {name: _stored(root / name) for name in held}
        inputs = {"ledger": previous} if entry.step == "report" else entry.inputs
        lines.append(ledger.line_of(replace(entry, outputs=outputs, inputs=inputs, previous=previous, hash="")))
        previous = json.loads(lines[-1])["hash"]
    _write(root / "ledger.jsonl", b"".join(lines))
    if (root / "bundle.json").exists():
        for name in ("README.md", "CITATION.cff", ".zenodo.json"):
            _write(root / name, (root / name).read_bytes().replace(old_head.encode(), previous.encode()))
        paths = (path for path in root.rglob("*") if path.is_file() and path != root / "SHA256SUMS")
        _write(root / "SHA256SUMS", checksums({path.relative_to(root).as_posix(): _stored(path) for path in paths}))


def forge(root, name, edit, edit_entry=lambda entry: entry):
    data = (root / name).read_bytes() if (root / name).exists() else b""
    forged = edit(data)
    assert forged != data
    _write(root / name, forged)
    mend(root, edit_entry)


def swap(old, new):
    return lambda data: data.replace(old, new, 1)


def in_json(change):
    """An edit that changes a JSON document in place."""

    def edit(data):
        change(document := json.loads(data))
        assert document != json.loads(data)
        return json.dumps(document).encode()

    return edit


def differences(study, head=None):
    return " | ".join(map(str, study.verify(head).differences))
