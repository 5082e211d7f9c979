"""Gathering a month's records, and filing what the pass makes of them."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from census.hooks.data.activity import read_log
from census.hooks.data.folder import ACTIVITY, HookData
from census.hooks.data.records import backfill, no_records, stored_records
from census.hooks.month.summary import Month, summarise
from census.population.privacy import PrivacyRules
from census.protocol.keys import PrivacyTable
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.hook_data import CONFIG, FIRINGS
from frozen.hook_folder import private_paths
from frozen.records import encode_document
from joins.sessions.records import SessionRecord


def read_month(
    hook_data: HookData, month: str | None, transcripts: Sequence[str | Path] = ()
) -> tuple[Month, list[str]]:
    """The stored records, with those of any transcripts named; and warnings. By default, the latest month of them."""
    if month is not None and not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", month):
        raise InputError(f"'{month}' is not a month. Write it as YYYY-MM, such as 2026-05.")
    records = {record.session_id: record for record in stored_records(hook_data)}
    fresh, warnings, _ = backfill(hook_data, transcripts) if transcripts else ([], [], 0)
    for record in fresh:
        if record.session_id not in records or records[record.session_id].ended_at < record.ended_at:
            records[record.session_id] = record
    months = sorted({record.date[:7] for record in records.values()})
    if not months:
        raise no_records(hook_data)
    month = month or months[-1]
    if month not in months:
        raise InputError(f"No recorded session ended in {month}. There are records for {', '.join(months)}.")
    rows = [row for name in (FIRINGS, ACTIVITY) for row in read_log(hook_data, name).rows if row.session]
    seen = {row.session for row in rows if f"{row.time.astimezone():%Y-%m}" == month}
    return summarise(_marked(hook_data, records.values()), month, len(seen - records.keys())), warnings


def _marked(hook_data: HookData, records: Iterable[SessionRecord]) -> list[SessionRecord]:
    """A private path that was added after a session ended holds too, since folders' names can go to a model."""
    rules = PrivacyRules(PrivacyTable(paths=private_paths(Path(hook_data.root)) or ()))
    return [
        replace(record, sensitive=True) if any(map(rules.is_private_path, record.files_touched)) else record
        for record in records
    ]


def file_report(hook_data: HookData, out: Path | None, name: str, record: object, page: str) -> Path | None:
    """Write NAME.json and NAME.md, and return the second. With no folder to hold them, write nothing."""
    if out is None and not hook_data.exists(CONFIG):
        return None
    folder = out or Path(hook_data.path("months"))
    try:
        write_atomic(folder / f"{name}.json", encode_document(record))
        write_atomic(folder / f"{name}.md", page.encode())
    except OSError as error:
        raise InputError(f"Cannot write in {folder}: {error.strerror}. Name another folder with --out.") from None
    return folder / f"{name}.md"
