"""The methods and limits, written from the results, so that they are true of this study and no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reports import wording as words
from reports.estimates.accounting import ENDS
from reports.results import Change, Experiment, Results
from reports.stats.interval import JACKKNIFE
from reports.text import catalogue, experiments, pool, rules
from reports.text import references as works
from reports.text.corrections import labels_wanted, used_corrections, what_the_judge_bought
from reports.text.judging import judging, passes, trials
from reports.text.references import Reference, cited_in

_SCOPE = (
    "A census has no sampling error about its own rows; its intervals are about the process that made them. Only a "
    "comparison of randomised arms can show an effect. Every other contrast here says what is associated with what, "
    "and nothing shows that one leads to the other."
)


@dataclass(frozen=True)
class Methods:
    """All of it is plain text."""

    paragraphs: list[str]
    scope: str
    """What no study of this kind can show."""
    limits: list[str]
    owed: list[str]
    """The limits that the study could still make good."""
    references: list[Reference]

    @property
    def sections(self) -> dict[str, list[str]]:
        """The paragraphs under each heading of a paper."""
        return {
            "Methods": self.paragraphs,
            "Limits": [self.scope, *([" ".join(self.limits)] if self.limits else [])],
            "Still owed": [" ".join(self.owed) or "Nothing that this toolkit can measure is still owed."],
        }


def methods(results: Results) -> Methods:
    parts = [
        _population(results),
        *([*_bundles(results), trials(results)] if results.pool else [judging(results)]),
        _outcomes(results),
        rules.methods(results),
        _intervals(results),
        _correction(results),
        *(_experiment(results, experiment) for experiment in results.experiments),
        _trail(results),
    ]
    paragraphs = [text for sentences in parts if (text := " ".join(filter(None, sentences)))]
    limits, owed = ([caveat.note for caveat in results.caveats if caveat.owed is is_owed] for is_owed in (False, True))
    return Methods(paragraphs, _SCOPE, limits, owed, cited_in(paragraphs))


def _population(results: Results) -> Iterator[str]:
    setting, noun = results.setting, words.row_noun(results)
    yield f"The design follows a published census of reminders ({works.CENSUS})."
    if setting.synthetic:
        yield "The data are synthetic."
    yield from pool.methods(results) if results.pool else _snapshots(results)
    ends = list(ENDS)
    counted = sum(results.accounting[name] for name in ends[ends.index("machine") :])
    where = ""
    if setting.windows:
        windows = words.listed(f"'{name}' ({setting.windows[name]})" for name in setting.order[:-1])
        where = f", in the window{'s' * (len(setting.windows) > 1)} {windows}, by days in {setting.timezone}"
    yield f"The census counts {words.count(counted, f'distinct {noun}')}{where}."
    if setting.catalogue:
        yield from catalogue.methods(results)
        return
    if setting.rebuilt:
        yield f"With no log, {words.count(setting.rebuilt, 'firing')} came from the hook's text in the transcripts."
    markers = f", or if it starts with {words.listed(setting.markers, 'or')}" if setting.markers else ""
    yield f"A prompt is a machine prompt if its transcript shows that no person sent it{markers}."
    yield "The rates are of the other prompts."


def _snapshots(results: Results) -> Iterator[str]:
    """A study that is frozen daily has hundreds, which are then summed up."""
    snapshots = results.snapshots
    if len(snapshots) > 3:
        excluded = sum(snapshot.excluded for snapshot in snapshots)
        yield (
            f"The data were frozen in {len(snapshots):,} snapshots from {snapshots[0].day} to {snapshots[-1].day}"
            f"{f', of which the protocol excludes {excluded:,}' if excluded else ''}. The last has the SHA-256 "
            f"{snapshots[-1].hash}, and results.json lists the others."
        )
        return
    for snapshot in snapshots:
        rows = words.count(snapshot.firings, words.row_noun(results))
        yield (
            f"The snapshot '{snapshot.name}' was frozen on {snapshot.day}, with {rows} and the events of "
            f"{words.count(snapshot.transcripts, 'transcript file')} (SHA-256 {snapshot.hash})"
            f"{', and the protocol excludes it' * snapshot.excluded}."
        )


def _bundles(results: Results) -> Iterator[list[str]]:
    """A paragraph for each, since each had its own judges and its own protocol."""
    for place, bundle in enumerate(results.pool):
        opening = f"{words.capitalised(pool.bundle_name(place))} has the ledger head {bundle.head}."
        yield [opening, *passes(bundle.passes), *_changes(bundle.changes)]


def _outcomes(results: Results) -> Iterator[str]:
    setting = results.setting
    reach = {"session": "in the rest of the session", "turn": "in the same turn"}
    horizon = (
        reach["turn"] if setting.catalogue else reach.get(setting.horizon) or words.variant(setting.horizon).lower()
    )
    yield (
        f"A note counts as opened if, {horizon}, a call by the agent or by one of its subagents showed its text: a "
        "read, a shell command, a skill load or an MCP file reader. Failed reads, listings, writes and reads in a fork "
        "do not count."
    )
    if results.find("seen", setting.focus) or setting.catalogue:
        yield (
            "It counts as seen if it was opened, if an earlier open was still in the conversation, with no compaction "
            "or rewind since, or if its text was put there by a hook, a mention, a typed skill or the client."
        )
    if not setting.catalogue:
        credited = "every earlier firing" if setting.credit == "every" else "only the latest firing"
        yield f"One read credits {credited} that named the note."
        yield "A firing that no transcript covers is unknown, and one known not to be delivered is left out."


def _intervals(results: Results) -> Iterator[str]:
    yield (
        "Intervals are at 95%. Rows cluster in sessions, so a rate's interval is a jackknife of sessions on the logit, "
        f"with degrees of freedom from the effective number of sessions ({works.EFFECTIVE_SIZE}); ratios use the log, "
        "and differences the plain scale."
    )
    uncorrected = (estimate for estimate in (*results.estimates, *results.differences) if estimate.basis != "corrected")
    if any(estimate.low is not None and estimate.method != JACKKNIFE for estimate in uncorrected):
        yield (
            "Where that is undefined, a rate has a score interval on an effective size, and a contrast has limits "
            f"recovered from those of its two rates ({works.DIFFERENCE_LIMITS}; {works.RATIO_LIMITS})."
        )
    yield (
        f"For comparison, the tables also give the score interval that treats rows as independent ({works.WILSON}) and "
        f"a bootstrap of sessions ({works.BOOTSTRAP})."
    )
    if any(change.id.endswith(".turn") for change in results.differences):
        yield (
            "Longer sessions leave more time for a later open, so each difference between windows, and the ratio to "
            "the control, is given again for the firing's own turn alone."
        )
    if results.agreement:
        yield (
            f"Agreement is measured by kappa ({works.KAPPA}), with AC1 ({works.AC1}) and an exact test of the "
            f"discordant rows ({works.MCNEMAR}). Kappa's interval is the union of one from Dirichlet draws on the "
            f"confusion table and one from a Bayesian bootstrap of sessions ({works.BAYESIAN_BOOTSTRAP})."
        )
    if results.raters:
        yield f"Agreement among several people is given as alpha ({works.ALPHA})."
    if any(claim.look == "interim" for claim in results.claims):
        yield (
            "A claim on a window that can still grow is held against a confidence sequence, which holds however often "
            f"the report is rerun ({works.EVERY_LOOK}). Where the window has a last day, the sequence is at 99%, "
            "so that it and the final look together risk about 5%."
        )


def _correction(results: Results) -> Iterator[str]:
    if not (corrections := used_corrections(results)):
        return
    yield (
        "A corrected rate is the mean of the labels on a random sample, post-stratified by the judge's verdict "
        f"({works.POST_STRATIFIED}). Its interval is the session jackknife of each row's pseudo-outcome, which allows "
        "both for the sessions and for labelling only a sample. Where a corrected rate exists, the findings rest on it."
    )
    for correction in corrections:
        skipped = (
            f"; the rater left {words.count(correction.skipped, 'drawn row')} undecided" if correction.skipped else ""
        )
        yield (
            f"The rates on {correction.question} are corrected by {words.count(correction.labels, 'label')} in the "
            f"pass '{correction.rater}'{skipped}."
        )
        yield what_the_judge_bought(correction)
        yield labels_wanted(correction)


def _experiment(results: Results, experiment: Experiment) -> Iterator[str]:
    arms = words.listed(arm.name for arm in experiment.arms)
    yield (
        f"Sessions were assigned to the arms {arms} by a hash under the seed {experiment.seed}, and are compared as "
        "assigned."
    )
    if len(experiment.arms) > 2:
        yield f"The differences' intervals hold for all arms at once ({works.SEVERAL_ARMS})."
    yield experiments.look(experiment)
    if experiment.look == "interim":
        yield f"They are asymptotic confidence sequences ({works.EVERY_LOOK})."
        if experiment.plan_sealed:
            yield "Before the planned size they are at 99%, so that they and the final look together risk about 5%."
    yield "An effect is claimed only if it survives counting every undecided row against it."
    yield from experiments.effects(experiment)
    yield from experiments.best_arms(experiment)
    if experiments.rests_on_judge(results, experiment):
        yield (
            "No person's labels correct the arms, so these findings are the judge's. A judge that is more lenient in "
            "one arm would give the same."
        )


def _changes(changes: Sequence[Change]) -> Iterator[str]:
    if not changes:
        yield "The protocol has not changed since the first freeze."
    for change in changes:
        existing = " and ".join(["verdicts"] * change.after_verdicts + ["outcomes"] * change.after_outcomes)
        when = f"after {existing} existed" if existing else "before any verdict or outcome existed"
        yield f"On {change.day}, {when}, the protocol's {change.key} changed from '{change.was}' to '{change.now}'."


def _trail(results: Results) -> Iterator[str]:
    if not results.pool:
        yield from _changes(results.changes)
        yield (
            f"Each step is an entry in a hash chain, whose head before this report was {results.head}. The chain shows "
            "that the files are consistent, not when they were made."
        )
    yield f"The numbers come from blind-census {results.versions['blind-census']}."
