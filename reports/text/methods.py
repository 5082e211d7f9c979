"""The methods and limits text, written from the results, so that it is true of this study and no other."""

from collections.abc import Iterator

from frozen.passes import RELEVANCE
from reports.estimates.accounting import ENDS
from reports.results import PassRecord, Results
from reports.stats.interval import JACKKNIFE
from reports.tables.checks import effects, labels_wanted
from reports.text import wording as words

Sections = dict[str, list[str]]


def methods(results: Results) -> Sections:
    """Paragraphs of plain text under each heading."""
    limits = [one.note for one in results.caveats if not one.owed]
    owed = [one.note for one in results.caveats if one.owed]
    return {
        "Methods": [
            " ".join(part)
            for part in (_population(results), _judging(results), _join(results), _statistics(results), _trail(results))
        ],
        "Limits": [
            "A census has no sampling error about its own log; its intervals are about the process that made the log. "
            "Reading is associated with relevance where the ratio says so, and nothing here shows that one leads to "
            "the other.",
            *([" ".join(limits)] if limits else []),
        ],
        "Still owed": [" ".join(owed) or "Nothing that this toolkit can measure is still owed."],
    }


def _population(results: Results) -> Iterator[str]:
    setting, counts = results.setting, results.accounting
    if setting.synthetic:
        yield "The data are synthetic."
    for one in results.snapshots:
        left_out = ", and the protocol excludes it" if one.excluded else ""
        yield (
            f"The snapshot '{one.name}' was frozen on {one.day}, with {words.count(one.firings, 'firing')} and the "
            f"events of {words.count(one.transcripts, 'transcript file')} (SHA-256 {one.hash}){left_out}."
        )
    ends = list(ENDS)
    counted = sum(counts[name] for name in ends[ends.index("machine") :])
    windows = (
        words.listed(f"'{name}' ({setting.windows[name]})" for name in setting.order[:-1]) if setting.windows else ""
    )
    where = (
        f", in the window{'s' * (len(setting.windows) > 1)} {windows}, by days in {setting.timezone}" if windows else ""
    )
    yield f"The census counts {words.count(counted, 'distinct firing')}{where}."
    if setting.rebuilt:
        yield (
            f"For want of a log, {words.count(setting.rebuilt, 'firing')} came from the hook's text in the transcripts."
        )
    if setting.markers:
        yield (
            f"A prompt that starts with {' or '.join(setting.markers)} is a machine prompt; the rates are of the rest."
        )


def _when(one: PassRecord) -> str:
    return (
        "" if not one.days else f" on {one.days[0]}" if len(one.days) == 1 else f" from {one.days[0]} to {one.days[-1]}"
    )


def _pass(one: PassRecord) -> Iterator[str]:
    rows = f"{words.count(one.verdicts, 'row')}{_when(one)}"
    if one.imported:
        yield f"The pass '{one.name}' holds {words.AUTHORS[one.by]} on {one.question} for {rows}."
        if one.reported:
            yield (
                "The rates rest on it. The toolkit did not ask for those labels, and cannot vouch that they were blind."
            )
        return
    judge = f"the {'screening ' * one.screening}judge '{one.judge}'"
    answered = [model for model in sorted(one.usage) if model != one.judge.partition(":")[2]]
    judge += f" (answering as {words.listed(answered)})" if answered else ""
    if one.repeats:
        yield f"In the pass '{one.name}', {judge} judged the sample of '{one.repeats}' afresh, in a new order: {rows}."
        return
    if not one.verdicts:
        yield f"The pass '{one.name}', by {judge}, holds no verdict on a counted row."
        return
    batches = " or ".join(map(str, one.batch_sizes))
    yield f"In the pass '{one.name}', {judge} judged {rows}, on one question: \"{one.wording}\""
    yield (
        f"Rows were sorted by a SHA-256 hash under the seed {one.seed} and sent in batches of {batches}, in "
        f"{words.count(one.rounds, 'round')}, without their window, time, session, id, arm or outcome."
    )
    cut = "to their first 60 characters" if one.cut_alike else f"in the middle, past {one.max_prompt:,} characters"
    if one.shortened:
        yield f"Texts were cut {cut}, in {words.count(one.shortened, 'row')}."
    if one.masked:
        yield f"Secrets were masked in {words.count(one.masked, 'row')}."
    yield f"Outcomes {'already existed' if one.after_outcomes else 'had not been computed'} when it was asked."
    yield "The report uses this pass." if one.reported else "The report does not use this pass."


def _judging(results: Results) -> Iterator[str]:
    if not results.passes:
        yield "No row has been judged."
    for one in results.passes:
        yield from _pass(one)
    if any(one.question == RELEVANCE and not one.imported for one in results.passes):
        yield "A reply counted only if it gave each row one verdict, with no name that was not offered."
    if samples := results.setting.samples:
        draws = words.listed(f"{size:,} of {pool:,}" for size, pool in samples)
        strata = ", as strata weighted by their pools" if len(samples) > 1 else ""
        yield f"The sample is the first {draws} human prompts in a seeded order, with no quotas{strata}."


def _join(results: Results) -> Iterator[str]:
    setting = results.setting
    reach = {"session": "in the rest of the session", "turn": "in the same turn"}
    horizon = reach.get(setting.horizon) or words.variant(setting.horizon).lower()
    yield (
        f"A note counts as opened if, {horizon}, a successful Read call or shell reader showed its text to the agent "
        "or to one of its subagents. Failed reads, listings, search hits, writes, the user's own mentions and reads "
        "in a fork do not count."
    )
    yield (
        f"One read credits {'every earlier firing' if setting.credit == 'every' else 'only the latest firing'} that "
        "named the note."
    )
    yield (
        "A firing that no transcript covers is unknown, and one seen not to be delivered is left out of the read rates."
    )


def _statistics(results: Results) -> Iterator[str]:
    yield (
        "Intervals are at 95%. Firings cluster in sessions, so a rate's interval is a jackknife of sessions on the "
        "logit, with Kish's degrees of freedom; ratios use the log, and differences the plain scale."
    )
    plain = (one for one in results.estimates if one.basis != "corrected" and "." not in one.id)
    if any(one.low is not None and one.method != JACKKNIFE for one in plain):
        yield (
            "Where that is undefined, a rate has a Wilson interval on an effective size, and a contrast has MOVER "
            "limits."
        )
    if results.agreement:
        yield (
            "The interval of Cohen's kappa comes from Dirichlet draws on the confusion table, shrunk for the "
            "clustering in sessions."
        )
    if (correction := results.correction) and not correction.obstacle:
        yield (
            f"The corrected rates use {words.count(correction.labels, 'label')} (the pass '{correction.rater}'), "
            "stratified on "
            f"the judge's verdict, with the variance between sessions added. {labels_wanted(correction)}"
        )
    for experiment in results.experiments:
        arms = words.listed(arm.name for arm in experiment.arms)
        yield (
            f"Sessions were assigned to the arms {arms} by a hash under the seed {experiment.seed}, and are compared "
            "as assigned."
        )
        yield from effects(experiment)


def _trail(results: Results) -> Iterator[str]:
    if not results.changes:
        yield "The protocol has not changed since the first freeze sealed it."
    for one in results.changes:
        existing = " and ".join(["verdicts"] * one.after_verdicts + ["outcomes"] * one.after_outcomes)
        when = f"after {existing} existed" if existing else "before any verdict or outcome existed"
        yield f"On {one.day}, {when}, the protocol's {one.key} changed from '{one.was}' to '{one.now}'."
    yield (
        f"Each step is an entry in a hash chain, whose head before this report was {results.head}. The chain shows "
        f"that the files are consistent, not when they were made. The numbers come from blind-census "
        f"{results.versions['blind-census']}."
    )
