"""The bundles behind a pooled report."""

from reports.results.estimate import Caveat, Part
from reports.results.history import Change, PassRecord


class PooledBundle(Part, frozen=True, kw_only=True):
    """One study of the pool. Its place in the list is its group in the breakdown by `study`."""

    head: str
    """The hash of its ledger's last entry, which `census verify --head` takes."""
    day: str
    """The day of that entry, in UTC."""
    version: str
    """The version that reported it."""
    join_rules: int
    """The version of the rules by which its outcomes were found. Version 1.0.0 had rules 1."""
    rows: int
    """Its rows that lie in a window."""
    repeated: int
    """Those of them that another bundle holds too, and that are counted there."""
    first_note: int
    """Its notes keep their order, and are numbered in the pool from this number on."""
    judges: dict[str, str]
    """For each question, the judge of the pass that it reports."""
    labels: dict[str, int]
    """For each question, the labels that can correct its judge."""
    arms: list[str]
    """The ways in which its hook delivered notes, where its log says."""
    windows: dict[str, str]
    """Each of its windows' dates."""
    passes: list[PassRecord]
    """Each of its passes, reported or not."""
    changes: list[Change]
    """Each change to its protocol after its first freeze."""
    caveats: list[Caveat]
    """The caveats of its own report that the pooled report does not have."""
