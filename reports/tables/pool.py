"""The tables of the bundles behind a pooled report."""

from reports import wording as words
from reports.document import Table
from reports.results import Results
from reports.text.pool import bundle_name


def tables(results: Results) -> list[Table]:
    return [_bundles(results), _caveats(results)] if results.pool else []


def _bundles(results: Results) -> Table:
    rows = [
        [
            bundle_name(place),
            f"{bundle.head[:12]}, {bundle.day}, version {bundle.version}",
            f"{bundle.rows:,}",
            f"{bundle.repeated:,}",
            "; ".join(f"{question}: {judge}" for question, judge in bundle.judges.items()) or words.NONE,
            f"{sum(bundle.labels.values()):,}",
            "; ".join(f"{name}: {dates}" for name, dates in bundle.windows.items()) or words.NONE,
            f"{bundle.first_note:,}",
        ]
        for place, bundle in enumerate(results.pool)
    ]
    columns = ("Bundle", "Ledger head", "Rows", "Counted elsewhere", "Judges", "Labels", "Windows", "First note")
    remark = "The bundles stand in the order of their heads. Each one's notes are numbered from its first note on."
    return Table("bundles", "The bundles that were verified and pooled.", columns, "lprrprpr", rows, [remark])


def _caveats(results: Results) -> Table:
    rows = [
        [bundle_name(place), caveat] for place, bundle in enumerate(results.pool) for caveat in bundle.caveats.values()
    ]
    caption = "What each bundle's own report warns of, beside the limits of the pool."
    return Table("bundle-caveats", caption, ("Bundle", "Caveat"), "lp", rows)
