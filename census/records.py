"""Every record that the Python API takes or returns, gathered for `from census import ...`."""

from polars import DataFrame

from census.fixing.edits import Edit
from census.fixing.remedy import Remedy
from census.scoring import ReplayRate
from census.steps.agree import Compared, Disagreement, Side
from census.steps.export import BrokenRule, Departure, Exported, SeenNote
from census.steps.freeze import Frozen
from census.steps.join import Joined
from census.steps.judge_plan import Held, Judged
from census.steps.labels import Labels
from census.steps.listings import ListedRule, ProjectCatalogue
from census.steps.pool import Pool
from census.steps.status import PassStatus, Status
from census.steps.trial import TrialOptions, TrialPlan, TrialRow, Tried, Variant
from census.study import Ran
from census.verifying.verification import Difference, Verification
from frozen.firings import LogTally
from frozen.outcomes import JoinChange
from frozen.passes import Tally, Usage
from frozen.snapshots import Summary
from judging.asking import DryRun
from reports.results import Caveat, FollowUp, NoteUse, Results
from reports.results.agreement import Agreement, Correction, NoteAgreement, Raters
from reports.results.catalogue import CatalogueResults, TypedSkill
from reports.results.estimate import Estimate
from reports.results.experiment import Arm, BestArms, Experiment, Finding
from reports.results.funnel import Funnel, Ranking, Step
from reports.results.groups import Breakdown, Group
from reports.results.history import Change, PassRecord, Setting, SnapshotRecord, TrialRecord
from reports.results.plan import ExperimentPlan
from reports.results.pool import PooledBundle
from reports.results.reminders import Reminder
from reports.results.rules import RuleChange, RuleResults
from reports.stats.interval import Interval

__all__ = [
    "Agreement",
    "Arm",
    "BestArms",
    "Breakdown",
    "BrokenRule",
    "CatalogueResults",
    "Caveat",
    "Change",
    "Compared",
    "Correction",
    "DataFrame",
    "Departure",
    "Difference",
    "Disagreement",
    "DryRun",
    "Edit",
    "Estimate",
    "Experiment",
    "ExperimentPlan",
    "Exported",
    "Finding",
    "FollowUp",
    "Frozen",
    "Funnel",
    "Group",
    "Held",
    "Interval",
    "JoinChange",
    "Joined",
    "Judged",
    "Labels",
    "ListedRule",
    "LogTally",
    "NoteAgreement",
    "NoteUse",
    "PassRecord",
    "PassStatus",
    "Pool",
    "PooledBundle",
    "ProjectCatalogue",
    "Ran",
    "Ranking",
    "Raters",
    "Remedy",
    "Reminder",
    "ReplayRate",
    "Results",
    "RuleChange",
    "RuleResults",
    "SeenNote",
    "Setting",
    "Side",
    "SnapshotRecord",
    "Status",
    "Step",
    "Summary",
    "Tally",
    "TrialOptions",
    "TrialPlan",
    "TrialRecord",
    "TrialRow",
    "Tried",
    "TypedSkill",
    "Usage",
    "Variant",
    "Verification",
]
