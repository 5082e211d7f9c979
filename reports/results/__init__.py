"""The shape of results.json, from which every table, figure and sentence is rendered. It is text-free."""

from typing import TYPE_CHECKING

from reports.results.agreement import Agreement, Correction, NoteAgreement, Obstacle, Raters
from reports.results.catalogue import SESSIONS_TO_CALL_UNUSED, CatalogueResults, FollowUp, NoteUse, TypedSkill
from reports.results.estimate import (
    ENOUGH_SESSIONS,
    FEWEST_SESSIONS,
    Basis,
    Caveat,
    Estimate,
    Look,
    LowAndHigh,
    Part,
    Remark,
)
from reports.results.experiment import Arm, ArmFinding, BestArms, Doubt, Experiment, Finding, Ruling, Term
from reports.results.funnel import End, Fault, Funnel, Link, Ranking, Step, Unranked
from reports.results.groups import MOST_GROUPS, NOT_KNOWN, OTHERS, SESSION_LENGTHS, Breakdown, Group
from reports.results.history import Change, PassRecord, Setting, SnapshotRecord, TrialRecord
from reports.results.plan import ExperimentPlan, PilotOutcome
from reports.results.pool import PooledBundle
from reports.results.reminders import Reminder
from reports.results.rules import SESSIONS_A_SIDE, RuleChange, RuleResults

if TYPE_CHECKING:
    import polars as pl

__all__ = [
    "ENOUGH_SESSIONS",
    "FEWEST_SESSIONS",
    "MOST_GROUPS",
    "NOT_KNOWN",
    "OTHERS",
    "SESSIONS_A_SIDE",
    "SESSIONS_TO_CALL_UNUSED",
    "SESSION_LENGTHS",
    "Agreement",
    "Arm",
    "ArmFinding",
    "Basis",
    "BestArms",
    "Breakdown",
    "CatalogueResults",
    "Caveat",
    "Change",
    "Correction",
    "Doubt",
    "End",
    "Estimate",
    "Experiment",
    "ExperimentPlan",
    "Fault",
    "Finding",
    "FollowUp",
    "Funnel",
    "Group",
    "Link",
    "Look",
    "LowAndHigh",
    "NoteAgreement",
    "NoteUse",
    "Obstacle",
    "Part",
    "PassRecord",
    "PilotOutcome",
    "PooledBundle",
    "Ranking",
    "Raters",
    "Remark",
    "Reminder",
    "Results",
    "RuleChange",
    "RuleResults",
    "Ruling",
    "Setting",
    "SnapshotRecord",
    "Step",
    "Term",
    "TrialRecord",
    "TypedSkill",
    "Unranked",
]


class Results(Part, frozen=True, kw_only=True):
    """Everything that a report says."""

    format: int
    """The stored format."""
    versions: dict[str, str]
    """Of this program, and of the libraries that computed the numbers."""
    head: str
    """The hash of the ledger's last entry before the report."""
    day: str
    """The day of that entry, in UTC."""
    setting: Setting
    """The protocol, and the shape of the study."""
    estimates: list[Estimate]
    """Every rate and ratio, for each window and for `all`."""
    agreement: list[Agreement]
    """The reported pass against each other one, and person against person."""
    raters: list[Raters]
    """Agreement among people, for each question that several labelled."""
    correction: Correction | None
    """The labels on relevance, if there are any."""
    differences: list[Estimate]
    """Each later window less an earlier one."""
    weekly: list[Estimate]
    """The main rates, week by week."""
    claims: list[Finding]
    """What became of each claim in the protocol."""
    experiments: list[Experiment]
    """One for each seed and list of arms."""
    accounting: dict[str, int]
    """How many rows were logged or rebuilt, and where each of them ended."""
    reads: dict[str, int]
    """The firings credited with an open, and the reads that earned the credit."""
    snapshots: list[SnapshotRecord]
    """Each freeze."""
    passes: list[PassRecord]
    """Each pass, in the order in which they began."""
    changes: list[Change]
    """Each change to the protocol after the first freeze."""
    caveats: list[Caveat]
    """What a reader must know before quoting a number."""
    weakest_link: Link | None = None
    """The measured link with the lowest rate. None where that cannot be told, and `ranking` then says why."""
    ranking: Ranking | None = None
    """The links' rates in the period of the headline."""
    funnels: list[Funnel] = []
    """One for each window, and for `all`."""
    corrections: list[Correction] = []
    """The labels on each question that has any, relevance included."""
    reminders: list[Reminder] = []
    """Every note, for each window and for `all`, and then every written rule. The first to mend come first."""
    catalogue: CatalogueResults | None = None
    """In a catalogue study, its prompts and its notes."""
    written_rules: RuleResults | None = None
    """The written rules and the sample of turns, once they have been judged."""
    breakdowns: list[Breakdown] = []
    """The rates by project, model and each other way of grouping the rows."""
    trials: list[TrialRecord] = []
    """For each question on which `census trial` was used."""
    pool: list[PooledBundle] = []
    """In a pooled report, the bundles behind it."""

    def find(self, id: str, window: str) -> Estimate | None:
        """The estimate or difference with this id, in this window or pair of windows."""
        every = (*self.estimates, *self.differences)
        return next((estimate for estimate in every if estimate.id == id and estimate.window == window), None)

    def notes_in(self, window: str) -> list[Reminder]:
        """The skills, memory entries and linked files, or a hook's notes, the first to mend first."""
        return [note for note in self.reminders if note.window == window and note.kind != "rule"]

    @property
    def rules(self) -> list[Reminder]:
        """The written rules, the most broken first."""
        return [rule for rule in self.reminders if rule.kind == "rule"]

    def to_polars(self) -> "pl.DataFrame":
        """The estimates and the differences between windows, one to a row."""
        import polars as pl

        columns = {
            **dict.fromkeys(("id", "window", "scale", "basis"), pl.String),
            **dict.fromkeys(("k", "n", "missing", "sessions"), pl.Int64),
            **dict.fromkeys(("value", "low", "high"), pl.Float64),
            **dict.fromkeys(("method", "rests_on"), pl.String),
            "screening": pl.Boolean,
        }
        every = (*self.estimates, *self.differences)
        return pl.DataFrame({name: [getattr(estimate, name) for estimate in every] for name in columns}, columns)

    def best(self, id: str, window: str) -> Estimate | None:
        """The corrected estimate where there is one, and otherwise the same as `find`."""
        corrected = self.find(corrected_id(id), window)
        return corrected if corrected and corrected.value is not None else self.find(id, window)


def corrected_id(id: str) -> str:
    """`needed_seen.skill` becomes `needed_seen_corrected.skill`."""
    stem, dot, rest = id.partition(".")
    return f"{stem}_corrected{dot}{rest}"
