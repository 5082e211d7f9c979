"""What a reader must know before quoting a number, and what the study still owes. A caveat is a code with its facts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import asdict

from frozen.design import ALL, Design, design_in
from frozen.draws import FEWEST_LABELS
from frozen.outcomes import join_facts
from frozen.passes import APPLIED, RELEVANCE, Pass
from frozen.snapshots import problems_of
from reports import measures
from reports.estimates.labels import FEWEST_IN_A_RATE, CorrectingLabels
from reports.estimates.tables import Tables, column
from reports.measures import HOOK, NEEDED_SEEN
from reports.results import ENOUGH_SESSIONS, Arm, Caveat, Correction, Estimate, Results, corrected_id
from reports.stats.contrasts import Limits
from reports.stats.counts import Bools
from reports.stats.interval import FEW_LABELS, UNLABELLED_DRAW


def caveats(tables: Tables, results: Results, labels: Mapping[str, CorrectingLabels]) -> Iterator[Caveat]:
    yield from _of_synthetic_data(tables)
    catalogue = results.catalogue
    yield from _of_verdicts(
        tables, results, catalogue.without_notes + sum(catalogue.unanswered.values()) if catalogue else 0
    )
    yield from _of_unsaid_notes(tables)
    yield from _of_further_passes(results, tables)
    yield from _of_outdated_passes(tables)
    if tables.judgement.source:
        yield from _of_the_judge(tables, results)
        yield from _of_applied(tables)
    yield from _of_further_judges(results)
    yield from _of_corrections(tables, results, labels)
    yield from _of_label_order(results)
    yield from _of_outcomes(tables, results)
    yield from _of_seen(tables)
    yield from _of_the_catalogue(tables, results)
    yield from _of_horizons(results)
    yield from _of_session_lengths(results)
    yield from _of_experiments(results)
    yield from _of_input(tables, results, _without_repeats(_of_snapshots(tables)))


def _counting(code: str, rows: Bools, *, owed: bool = False) -> Iterator[Caveat]:
    if count := int(rows.sum()):
        yield Caveat(code=code, owed=owed, numbers={"rows": count})


def _of_synthetic_data(tables: Tables) -> Iterator[Caveat]:
    if tables.design.synthetic:
        yield Caveat(code="synthetic")


def _of_outcomes(tables: Tables, results: Results) -> Iterator[Caveat]:
    human, outcomes = tables.human, tables.outcomes
    reasons = (outcome.unknown for outcome, counted in zip(outcomes, human, strict=True) if counted)
    if unknown := Counter(reason for reason in reasons if reason):
        yield Caveat(code="unknown", numbers={reason: unknown[reason] for reason in sorted(unknown)})
    yield from _counting("undelivered", tables.where("human and undelivered"))
    unopened = tables.where("human and not undelivered and not any_opened")
    yield from _counting("damaged", unopened & column(outcome.damaged for outcome in outcomes))
    yield from _counting("running", unopened & column(outcome.running for outcome in outcomes))
    yield from _counting("vague_glob", unopened & column(outcome.vague_glob for outcome in outcomes))
    yield from _counting("off_clock", human & column(outcome.off_clock for outcome in outcomes), owed=True)
    if results.experiments:
        yield Caveat(code="arms_pooled")
    if 0 < (sessions := tables.sessions_in(tables.traced & tables.where("not undelivered"))) < ENOUGH_SESSIONS:
        yield Caveat(code="few_sessions", numbers={"sessions": sessions, "wanted": ENOUGH_SESSIONS})


def _of_seen(tables: Tables) -> Iterator[Caveat]:
    yield from _counting(
        "seen_unknown", tables.traced & tables.where("not undelivered and unknown(any_seen)"), owed=True
    )
    facts = join_facts(tables.data.entries)
    if facts and facts.change:
        yield Caveat(code="rejoined", numbers=asdict(facts.change))


def _of_the_catalogue(tables: Tables, results: Results) -> Iterator[Caveat]:
    if catalogue := results.catalogue:
        if catalogue.without_notes or catalogue.unknown:
            numbers: dict[str, float] = {"without_notes": catalogue.without_notes, **catalogue.unknown}
            yield Caveat(code="catalogue_unknown", owed=True, numbers=numbers)
        if catalogue.supplied:
            yield Caveat(code="notes_supplied", numbers={"prompts": max(catalogue.supplied.values())})
        if (judge := tables.judgement.source) and not judge.definition.screening:
            yield Caveat(code="prompt_alone" if judge.definition.question.prompts_alone else "before_shows_loads")


def _of_snapshots(tables: Tables) -> Iterator[Caveat]:
    for snapshot in tables.snapshots:
        if problems := problems_of(snapshot.summary):
            yield Caveat(code=f"input:{snapshot.name}", numbers=dict(problems))


def _without_repeats(of_each_snapshot: Iterable[Caveat]) -> list[Caveat]:
    """A daily freeze meets the same broken line every day, so a later caveat that covers an earlier one replaces it."""
    standing: list[Caveat] = []
    for later in of_each_snapshot:
        standing = [old for old in standing if any(n > later.numbers.get(code, 0) for code, n in old.numbers.items())]
        standing.append(later)
    return standing


def _of_input(tables: Tables, results: Results, of_each_snapshot: Iterable[Caveat]) -> Iterator[Caveat]:
    if without := [rate.window for rate in results.estimates if rate.id == "machine" and rate.n and not rate.k]:
        yield Caveat(code="no_machine", names={"windows": [window for window in without if window != ALL]})
    yield from _counting("cut", column(row.cut for row in tables.stored))
    yield from _counting("lookalikes", column(row.lookalike for row in tables.data.rows), owed=True)
    if outside := results.accounting["outside"]:
        yield Caveat(code="outside", numbers={"rows": outside})
    if tables.design.exclude:
        yield Caveat(code="excluded", names={"snapshots": list(tables.design.exclude)})
    yield from of_each_snapshot
    if late := [change.key for change in results.changes if change.after_verdicts or change.after_outcomes]:
        yield Caveat(code="changed", names={"keys": list(dict.fromkeys(late))})


def _coded(code: str, question: str) -> str:
    """The code of a caveat that any question can have. On relevance it has no suffix."""
    return code if question == RELEVANCE else f"{code}:{question}"


def _of_verdicts(tables: Tables, results: Results, unaskable: int = 0) -> Iterator[Caveat]:
    """`unaskable` rows have no verdict and are owed none."""
    judge = tables.judgement.source
    if judge is None:
        yield Caveat(code="unjudged", owed=True)
        return
    if judge.definition.screening:
        yield Caveat(code="screening", names={"judge": [judge.definition.judge]})
    if judge.definition.imported:
        yield Caveat(code="imported", names={"pass": [judge.name], "by": [judge.definition.by]})
    if (unjudged := results.accounting["unjudged"] - unaskable) > 0:
        yield Caveat(code="unjudged", owed=True, numbers={"rows": unjudged})
    if withheld := results.accounting["withheld"]:
        yield Caveat(code="withheld", numbers={"rows": withheld})
    yield from _other_passes(results, tables.design, RELEVANCE)
    yield from _drift(tables)
    if tables.pooled is not tables.judgement:
        alike = tables.pooled.source
        yield Caveat(code="uneven_cut", owed=alike is None, names={"pass": [alike.name] if alike else []})


def _of_unsaid_notes(tables: Tables) -> Iterator[Caveat]:
    said = tables.judgement
    if unsaid := int((tables.human & said.yes & ~said.says_which).sum()):
        left_out = int(tables.where("human and unsaid").sum()) if tables.kind is HOOK else 0
        yield Caveat(code="which_note_unsaid", owed=True, numbers={"rows": unsaid, "left_out": left_out})


def _of_further_passes(results: Results, tables: Tables) -> Iterator[Caveat]:
    for question in dict.fromkeys(pass_.question for pass_ in results.passes if pass_.question != RELEVANCE):
        yield from _other_passes(results, tables.design, question)


def _other_passes(results: Results, design: Design, question: str) -> Iterator[Caveat]:
    passes = [pass_ for pass_ in results.passes if pass_.question == question]
    reported = [pass_.name for pass_ in passes if pass_.reported]
    others = [pass_.name for pass_ in passes if not (pass_.reported or pass_.repeats or pass_.imported)]
    if reported and others:
        chosen_by = "protocol" if question in design.reported_passes else "rule"
        names = {"question": [question], "pass": reported, "others": others, "chosen_by": [chosen_by]}
        yield Caveat(code=_coded("other_passes", question), names=names)


def _of_outdated_passes(tables: Tables) -> Iterator[Caveat]:
    """Editing a question starts a new pass, and the report keeps the first that finished."""
    passes = tables.data.passes
    for question in dict.fromkeys(pass_.definition.question.name for pass_ in passes):
        reported = tables.reported(question)
        if reported and not reported.definition.imported and (changed := _changed_since(tables, reported)):
            later = passes[next(at for at, pass_ in enumerate(passes) if pass_ is reported) + 1 :]
            newer = [
                pass_.name
                for pass_ in later
                if pass_.definition.question.name == question
                and not (pass_.definition.repeats or pass_.definition.imported or _changed_since(tables, pass_))
            ]
            names = {"question": [question], "pass": [reported.name], "changed": changed, "newer": newer}
            yield Caveat(code=_coded("earlier_protocol", question), names=names)


def _changed_since(tables: Tables, pass_: Pass) -> list[str]:
    """The terms of the asking that the protocol has changed since this pass began."""
    now, then, question = tables.design, tables.design, pass_.definition.question
    for entry in tables.data.entries:
        if entry.step == "plan" and entry.subject == pass_.name:
            break
        then = design_in(entry) if entry.step == "protocol" else then
    # The protocol lists a built-in question only where it is reworded, and in the form that it has for a hook.
    worded = now.questions.get(question.name)
    changed = {
        "wording": worded != then.questions.get(question.name) and worded != question,
        "seed": now.seed != then.seed,
        "max_prompt": now.max_prompt != then.max_prompt,
        "cut_alike": now.cut_alike != then.cut_alike and tables.pooled is tables.judgement,
        "effort": now.effort != then.effort and not pass_.definition.screening,
    }
    return [term for term, is_changed in changed.items() if is_changed]


def _drift(tables: Tables) -> Iterator[Caveat]:
    pairs = zip(tables.stored, tables.judgement.verdicts, strict=True)
    given = {(row.window, said.round, said.day, said.model) for row, said in pairs if said and said.round}
    windows = [window for window in tables.windows if any(own[0] == window for own in given)]

    def by_window(part: int) -> dict[str, list[str]]:
        return {w: list(map(str, sorted({own[part] or "" for own in given if own[0] == w}))) for w in windows}

    rounds, days, models = by_window(1), by_window(2), by_window(3)
    if len(set(map(tuple, rounds.values()))) > 1:
        names = {
            f"{kind}:{window}": by[window] for window in windows for kind, by in (("rounds", rounds), ("days", days))
        }
        yield Caveat(code="judged_apart", names={"windows": windows, **names})
    if len({model for names in models.values() for model in names}) > 1:
        names = {f"models:{window}": models[window] for window in windows}
        yield Caveat(code="model_versions", names={"windows": windows, **names})


_HEADLINES = (corrected_id(measures.RELEVANT_SEEN), corrected_id(NEEDED_SEEN))


def _of_the_judge(tables: Tables, results: Results) -> Iterator[Caveat]:
    judge = tables.judgement.source
    assert judge is not None
    again = next((pair for pair in results.agreement if pair.kind == "rejudge" and pair.a == judge.name), None)
    if again is None and not judge.definition.imported:
        yield Caveat(code="no_rejudge", owed=True)
    elif again and again.deterministic:
        yield Caveat(code="deterministic")
    elif again and again.agree == again.n:
        yield Caveat(code="self_agreement")
    if results.correction is None and judge.definition.by == "model":
        yield Caveat(code="no_person", owed=True)


def _of_further_judges(results: Results) -> Iterator[Caveat]:
    checked = {RELEVANCE, *(correction.question for correction in results.corrections)}
    for pass_ in results.passes:
        if pass_.reported and pass_.by == "model" and pass_.verdicts and pass_.question not in checked:
            yield Caveat(code=_coded("no_person", pass_.question), owed=True)


def _of_applied(tables: Tables) -> Iterator[Caveat]:
    yield Caveat(code="partly_blind") if tables.reported(APPLIED) else Caveat(code="no_applied", owed=True)


def _blocked(correction: Correction) -> Caveat:
    counts = {"labels": correction.labels, "skipped": correction.skipped, "unused": correction.unused}
    names: dict[str, list[str]] = {
        "question": [correction.question],
        "rater": [correction.rater],
        "obstacle": [correction.blocked_by or ""],
    }
    code = _coded("no_correction", correction.question)
    return Caveat(code=code, owed=True, numbers={**counts, "fewest": FEWEST_LABELS}, names=names)


def _ratio_uncorrected(results: Results, code: str) -> Iterator[Caveat]:
    if correction := results.correction:
        thin = [window for window in correction.thinnest if not results.find(corrected_id(measures.RATIO), window)]
        if thin:
            numbers = {"needed": correction.needed, "thinnest": min(correction.thinnest[window] for window in thin)}
            yield Caveat(code=code, owed=True, numbers=dict(numbers), names={"windows": thin})


def _of_corrections(tables: Tables, results: Results, labels: Mapping[str, CorrectingLabels]) -> Iterator[Caveat]:
    for correction in results.corrections:
        question, used = correction.question, labels[correction.question]
        if correction.blocked_by:
            yield _blocked(correction)
            continue
        own = [estimate for estimate in results.estimates if measures.question_of(estimate.id) == question]
        # Only the widest rate and the headline count: a narrow one, such as that of one kind of note, is often thin.
        widest = next((estimate.id for estimate in own if estimate.basis == "corrected"), None)
        main = [estimate for estimate in own if estimate.id in (widest, *_HEADLINES)]
        later = int((tables.human & tables.judgement_on(question).answered & ~used.sampled).sum())
        # A later draw takes the same share of its rows as the earlier ones did, and is no larger than they were.
        labelled, covered = int(used.rows.sum()), int((tables.human & used.sampled).sum())
        to_cover = {"covered": covered, "rows": later, "more": min(labelled, max(1, round(later * labelled / covered)))}
        for code, method in (("unlabelled_draw", UNLABELLED_DRAW), ("few_labels", FEW_LABELS)):
            uncorrected = {estimate.window for estimate in main if estimate.method == method}
            if windows := [window for window in tables.windows if window in uncorrected]:
                numbers: dict[str, float] = {"fewest": FEWEST_IN_A_RATE} if method == FEW_LABELS else {**to_cover}
                names = {"question": [question], "windows": windows}
                yield Caveat(code=_coded(code, question), owed=True, numbers=numbers, names=names)
        if later:
            names = {"question": [question]}
            yield Caveat(code=_coded("unsampled_rows", question), owed=True, numbers={**to_cover}, names=names)
        if widest:
            yield from _contradiction(results, widest, question)
        if used.unsaid and question == RELEVANCE:
            yield Caveat(code="notes_unsaid", numbers={"labels": used.unsaid}, names={"rater": [correction.rater]})
    yield from _ratio_uncorrected(results, "ratio_judged")


def _contradiction(results: Results, corrected_rate: str, question: str) -> Iterator[Caveat]:
    """The judged and the corrected interval of the question's widest rate have nothing in common."""
    rates = [results.find(name, ALL) for name in (measures.uncorrected(corrected_rate), corrected_rate)]
    measured = [
        Limits(rate.value, rate.low, rate.high)
        for rate in rates
        if rate and rate.value is not None and rate.low is not None and rate.high is not None
    ]
    if len(measured) == 2 and max(rate.low for rate in measured) > min(rate.high for rate in measured):
        numbers = {"judged": measured[0].value, "corrected": measured[1].value}
        yield Caveat(code=_coded("contradicted", question), numbers=numbers)


def _of_labels_after_report(results: Results) -> Iterator[Caveat]:
    if late := [pass_.name for pass_ in results.passes if pass_.imported and pass_.after_report]:
        yield Caveat(code="labels_after_report", names={"passes": late})


def _of_label_order(results: Results) -> Iterator[Caveat]:
    yield from _of_labels_after_report(results)
    shown = {pass_.name: set(pass_.shown_before or ()) - {"report"} for pass_ in results.passes}
    if late := [name for name, places in shown.items() if places]:
        yield Caveat(
            code="labels_after_verdicts", names={"passes": late, "shown": sorted(set().union(*shown.values()))}
        )


UNLIKE_LENGTHS = 1.3
"""Windows whose sessions differ in mean length by this factor leave unlike time for a later open."""


def _of_horizons(results: Results) -> Iterator[Caveat]:
    """A contrast that shows over the rest of the session, and not in the firing's own turn."""
    ratios = [estimate for estimate in results.estimates if estimate.id == measures.RATIO]
    differences = [
        results.best(judged.id, judged.window) for judged in results.differences if judged.basis != "corrected"
    ]
    for code, contrasts in (("difference_horizon", differences), ("ratio_horizon", ratios)):
        doubted = [
            contrast
            for contrast in contrasts
            if contrast
            and (same_turn := results.find(f"{contrast.id}.{measures.SAME_TURN}", contrast.window))
            and _side(contrast) not in (0, _side(same_turn))
        ]
        if doubted:
            names = {"estimates": [each.id for each in doubted], "windows": [each.window for each in doubted]}
            yield Caveat(code=code, names=names)


def _side(contrast: Estimate) -> int:
    """Where the interval lies: 1 above no difference, -1 below, and 0 across it."""
    none = 1 if contrast.scale == "ratio" else 0
    if contrast.low is not None and contrast.low > none:
        return 1
    return -1 if contrast.high is not None and contrast.high < none else 0


def _of_session_lengths(results: Results) -> Iterator[Caveat]:
    setting = results.setting
    lengths, windows = setting.session_lengths, setting.order[:-1]
    pairs = [
        sorted(pair, key=lengths.__getitem__) for pair in measures.compared(windows) if set(pair) <= lengths.keys()
    ]
    if pairs and setting.horizon != measures.SAME_TURN and not setting.catalogue:
        shorter, longer = max(pairs, key=lambda pair: lengths[pair[1]] / lengths[pair[0]])
        if lengths[longer] >= UNLIKE_LENGTHS * lengths[shorter]:
            numbers = {"shorter": lengths[shorter], "longer": lengths[longer]}
            yield Caveat(code="session_lengths", numbers=numbers, names={"shorter": [shorter], "longer": [longer]})


def _of_experiments(results: Results) -> Iterator[Caveat]:
    arms = [arm for experiment in results.experiments for arm in experiment.arms if arm.difference]
    judges = {pass_.name for pass_ in results.passes if pass_.by == "model"}
    if any(arm.difference and arm.difference.value is not None and arm.difference.rests_on in judges for arm in arms):
        yield Caveat(code="arms_judged", owed=True)
    if undecided := [arm.name for arm in arms if arm.doubt == "undecided_rows"]:
        yield Caveat(code="arms_undecided_rows", names={"arms": undecided})
    if prompted := [arm.name for arm in arms if _first_firing_differs(arm)]:
        yield Caveat(code="first_firing_differs", names={"arms": prompted})
    if interim := next((experiment for experiment in results.experiments if experiment.look == "interim"), None):
        numbers: dict[str, float] = {"sessions": sum(arm.sessions for arm in interim.arms)}
        if interim.planned_sessions:
            numbers["planned"] = interim.planned_sessions
        unsealed = interim.planned_sessions and not interim.plan_sealed
        yield Caveat(code="plan_unsealed" if unsealed else "arms_interim", numbers=numbers)


def _first_firing_differs(arm: Arm) -> bool:
    """Too few labels can leave the first firings uncorrected, and they are then held against the judged difference."""
    first = arm.first_firing
    pooled = arm.difference if first and first.basis == "corrected" else arm.judged_difference or arm.difference
    if pooled is None or first is None or pooled.value is None or first.low is None or first.high is None:
        return False
    return not first.low <= pooled.value <= first.high
