"""The paragraph of the methods on who judged what, and how."""

from collections.abc import Iterator, Sequence

from frozen.passes import RELEVANCE
from reports import wording as words
from reports.results import PassRecord, Results


def _when(record: PassRecord) -> str:
    if len(record.days) > 1:
        return f" from {record.days[0]} to {record.days[-1]}"
    return f" on {record.days[0]}" if record.days else ""


def _what_the_rater_could_see(record: PassRecord) -> Iterator[str]:
    if record.by != "human" or record.reported:
        return
    if record.shown_before is None:
        report = "A report existed" if record.after_report else "No report existed"
        yield f"{report} before those labels; whether verdicts had been shown in another way was not recorded."
    elif not record.shown_before:
        yield "The toolkit had shown no verdict on those rows before they were labelled."
    else:
        yield (
            f"Before some of those rows were labelled, their verdicts had been {places_shown(record.shown_before)}. "
            "Whether the rater read them is not known."
        )


def places_shown(places: Sequence[str]) -> str:
    commands = [f"'census {place}'" for place in places if place != "report"]
    ways = ["written into a report"] * ("report" in places) + (
        [f"shown by {words.listed(commands)}"] if commands else []
    )
    return words.listed(ways)


def _pass(record: PassRecord) -> Iterator[str]:
    rows = f"{words.count(record.verdicts, 'row')}{_when(record)}"
    if record.imported:
        yield f"The pass '{record.name}' holds {words.AUTHORS[record.by]} on {record.question} for {rows}."
        yield from _what_the_rater_could_see(record)
        if record.reported:
            yield (
                "The rates rest on it. The toolkit did not ask for those labels, and cannot vouch that they were blind."
            )
        return
    judge = f"the {'screening ' * record.screening}judge '{record.judge}'"
    answered = [model for model in sorted(record.usage) if model != record.judge.partition(":")[2]]
    judge += f" (answering as {words.listed(answered)})" if answered else ""
    if record.repeats:
        sample = f"the sample of '{record.repeats}'"
        yield f"In the pass '{record.name}', {judge} judged {sample} afresh, in a new order: {rows}."
        return
    if not record.verdicts:
        yield f"The pass '{record.name}', by {judge}, holds no verdict on a counted row."
        return
    batches = " or ".join(map(str, record.batch_sizes))
    yield f"In the pass '{record.name}', {judge} judged {rows}, on one question: \"{record.wording}\""
    yield (
        f"Rows were sorted by a SHA-256 hash under the seed {record.seed} and sent in batches of {batches}, in "
        f"{words.count(record.rounds, 'round')}, without their window, time, session, id, arm or outcome."
    )
    if record.effort:
        yield f"The model's effort was set to {record.effort}."
    cut = (
        "to their first 60 characters" if record.cut_alike else f"in the middle, past {record.max_prompt:,} characters"
    )
    if record.shortened:
        yield f"Texts were cut {cut}, in {words.count(record.shortened, 'row')}."
    if record.masked:
        yield f"Secrets were masked in {words.count(record.masked, 'row')}."
    yield f"Outcomes {'already existed' if record.after_outcomes else 'had not been computed'} when it was asked."
    yield "The report uses this pass." if record.reported else "The report does not use this pass."


def passes(records: Sequence[PassRecord]) -> Iterator[str]:
    if not records:
        yield "No row has been judged."
    for record in records:
        yield from _pass(record)


def judging(results: Results) -> Iterator[str]:
    yield from passes(results.passes)
    if any(record.question == RELEVANCE and not record.imported for record in results.passes):
        yield "A reply counted only if it gave each row one verdict, with no name that was not offered."
    if samples := results.setting.samples:
        draws = words.listed(f"{size:,} of {pool:,}" for size, pool in samples)
        strata = ", as strata weighted by their pools" if len(samples) > 1 else ""
        yield f"The sample is the first {draws} human prompts in a seeded order, with no quotas{strata}."
    yield from trials(results)


def trials(results: Results) -> Iterator[str]:
    for trial in results.trials:
        held = f"trials on {trial.question}, the last on {trial.day}"
        if results.pool:
            held = f"the bundles' trials on {trial.question}"
        yield (
            f"In {held}, {words.count(trial.variants, 'variant')} of the judge or its wording "
            f"{'was' if trial.variants == 1 else 'were'} compared with labels on {'up to ' * bool(results.pool)}"
            f"{words.count(trial.rows, 'row')}. Those rows were drawn apart from the sample that corrects the judge."
        )
