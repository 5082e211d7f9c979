"""Tables of what the protocol set out to test: the arms of an experiment, and the claims."""

from reports import wording as words
from reports.document import Table, notes_on
from reports.results import Experiment, Results
from reports.text import experiments as findings
from reports.text.claims import estimate_of, outcome, sealed, statement


def arms(experiment: Experiment, number: int) -> Table:
    rows = [
        [
            arm.name,
            f"{arm.sessions:,}",
            words.fraction(arm.applied),
            words.with_interval(arm.applied),
            words.with_interval(arm.difference) if arm.difference else "reference",
            f"{arm.applied.missing:,}",
            words.value(arm.reached),
            words.decimal(arm.added_tokens, 0),
        ]
        for arm in experiment.arms
    ]
    split = f"The split of sessions has a p-value of {words.p_value(experiment.split_p)} under the assignment"
    check = "passes that check" if experiment.randomised else "fails that check, so no effect is claimed"
    needed = (
        f"at least {words.count(experiment.sessions_needed, 'session')} with a judged firing in each arm"
        if experiment.sessions_needed
        else "a number of sessions that these data cannot yet tell"
    )
    corrected = any(arm.difference and arm.difference.basis == "corrected" for arm in experiment.arms)
    notes = [
        *["Applied is as judged, and the difference is corrected by the labels."] * corrected,
        findings.look(experiment),
        f"{split}, with {words.count(experiment.misassigned, 'session')} in the wrong arm: it {check}.",
        f"Detecting a ten-point difference with 80% power takes {needed}.",
        "Seen: a relevant note's text was in front of the model, which only checks that the arm worked. Tokens: added "
        "by the hook for each firing, at four characters a token.",
        *notes_on(arm.applied for arm in experiment.arms),
    ]
    caption = f"Notes applied among relevant firings, by the arm assigned to each session (seed {experiment.seed})."
    columns = ("Arm", "Sessions", "Count", "Applied", "Difference", "Unknown", "Seen", "Tokens")
    return Table(words.numbered_name("arms", number), caption, columns, "prrccrrr", rows, notes)


def arm_checks(experiment: Experiment, number: int) -> Table:
    rows = [
        [
            arm.name,
            words.with_interval(arm.judged_difference or arm.difference),
            words.with_interval(arm.difference if arm.difference.basis == "corrected" else None),
            words.limits(arm.worst_case, "difference"),
            words.with_interval(arm.first_firing),
            arm.finding,
        ]
        for arm in experiment.arms
        if arm.difference and arm.difference.value is not None
    ]
    notes = [
        "Worst case counts the rows with no decided answer against the arm for the lower limit, and for it for the "
        "upper one. An effect is claimed only if this excludes zero too.",
        "First firing takes each session's first relevant firing, which no earlier failure can have prompted.",
        *notes_on(arm.difference for arm in experiment.arms),
    ]
    caption = f"Each arm's difference from {experiment.reference} in four ways, in percentage points."
    columns = ("Arm", "As judged", "Corrected", "Worst case", "First firing", "Finding")
    return Table(words.numbered_name("arm-checks", number), caption, columns, "pccrcl", rows, notes)


def claims(results: Results) -> Table:
    shown = [estimate_of(results, claim) for claim in results.claims]
    rows = [
        [
            statement(results, claim),
            words.with_interval(tested),
            outcome(results, claim),
            sealed(claim),
            "yes" if claim.could_fail else "no",
        ]
        for claim, tested in zip(results.claims, shown, strict=True)
    ]
    interim = "Interim: the window can still grow, so the interval is widened to hold at every look."
    awaiting = "Awaits labels: too few of its rows have one to correct it, and the judge alone may not overrule them."
    notes = [
        "Sealed: the claim, its windows, the counting, the question and the reported pass have stood since before any "
        "of its rows had a verdict or an outcome.",
        "A claim that could not have failed at this sample size is no evidence.",
        *[awaiting] * any(claim.awaits_labels for claim in results.claims),
        *[interim] * any(claim.look == "interim" for claim in results.claims),
        *notes_on(shown),
    ]
    columns = ("Claim", "Estimate", "Finding", "Sealed", "Could fail")
    return Table("claims", "The protocol's claims, each held against its 95% interval.", columns, "pcppl", rows, notes)
