"""What a reader must know before quoting a number, and what the study still owes."""

from collections import Counter
from collections.abc import Callable, Iterator

from frozen.design import ALL
from frozen.outcomes import UNKNOWN_BECAUSE, Outcome
from frozen.passes import APPLIED, RELEVANCE, SCREENING_LIMIT
from frozen.snapshots import findings_of
from reports.estimates.frame import Frame
from reports.results import Caveat, Results
from reports.text.wording import AUTHORS, count, listed

_FEW_SESSIONS = 15


def caveats(frame: Frame, results: Results) -> Iterator[Caveat]:
    if frame.design.synthetic:
        yield Caveat(code="synthetic", note="The data are synthetic: no number here describes a real agent.")
    yield from _judging(frame, results)
    yield from _checking(frame, results)
    yield from _outcomes(frame, results)
    yield from _input(frame, results)


def _judging(frame: Frame, results: Results) -> Iterator[Caveat]:
    judge, design = frame.judgement.source, frame.design
    if judge is None:
        yield Caveat(code="unjudged", note="No row has a verdict, so relevance is unmeasured.", owed=True)
        return
    if judge.definition.screening:
        limit = SCREENING_LIMIT if judge.definition.judge == "local" else "It only compares words."
        yield Caveat(
            code="screening",
            note=f"Rates marked as screening rest on the local judge alone, and are not fit to publish. {limit}",
        )
    if judge.definition.imported:
        yield Caveat(code="imported", note=f"The rates rest on {judge.name}: {AUTHORS[judge.definition.by]}.")
    if unjudged := results.accounting["unjudged"]:
        yield Caveat(
            code="unjudged", note=f"{count(unjudged, 'human prompt')} with no verdict left the judged rates.", owed=True
        )
    if withheld := results.accounting["withheld"]:
        yield Caveat(code="withheld", note=f"{count(withheld, 'human prompt')} marked as sensitive went to no judge.")
    others = [
        one.name
        for one in results.passes
        if one.question == RELEVANCE and not (one.reported or one.repeats or one.imported)
    ]
    if others:
        why = (
            "the protocol names it"
            if RELEVANCE in design.reported_passes
            else "the rule that prevents shopping for a judge picks it"
        )
        yield Caveat(
            code="other_passes",
            note=f"The rates rest on {judge.name}, because {why}; the study also holds {listed(others)}.",
        )
    asked = judge.definition
    if not asked.imported and (asked.question != design.questions[RELEVANCE] or asked.seed != design.seed):
        yield Caveat(
            code="earlier_protocol",
            note=f"{judge.name} was asked under an earlier question or seed than the protocol now has. "
            "To report a later pass, name it in judge.pass.",
        )
    yield from _drift(frame)
    if frame.pooled is not frame.judgement:
        remedy = "Set judge.cut_alike = true and judge again." if frame.pooled.source is None else ""
        source = f"comes from {frame.pooled.source.name}, which cut all alike" if frame.pooled.source else "is withheld"
        yield Caveat(
            code="uneven_cut",
            note=f"The windows differ in how many prompts the log cut, so the judge could tell them apart. "
            f"Whatever pools or compares their relevance {source}. {remedy}".strip(),
            owed=bool(remedy),
        )


def _drift(frame: Frame) -> Iterator[Caveat]:
    sittings: dict[str, set[tuple[int, str]]] = {}
    days: dict[str, set[str]] = {}
    for row, verdict in zip(frame.rows, frame.judgement.verdicts, strict=True):
        if verdict and verdict.round and row.window:
            sittings.setdefault(row.window, set()).add((verdict.round, verdict.model))
            days.setdefault(row.window, set()).add(verdict.day)
    rounds = {window: {number for number, _ in seen} for window, seen in sittings.items()}
    if len({frozenset(numbers) for numbers in rounds.values()}) > 1:
        when = (
            f"{w} in round {listed(map(str, sorted(rounds[w])))} ({listed(sorted(days[w]))})"
            for w in frame.windows
            if w in rounds
        )
        yield Caveat(
            code="judged_apart",
            note=f"The windows were judged at different times, not shuffled together: {'; '.join(when)}.",
        )
    models = {window: sorted({model for _, model in seen}) for window, seen in sittings.items()}
    if len({model for names in models.values() for model in names}) > 1:
        which = "; ".join(f"{window} by {listed(models[window])}" for window in frame.windows if window in models)
        yield Caveat(code="model_versions", note=f"The verdicts come from different model versions: {which}.")


def _checking(frame: Frame, results: Results) -> Iterator[Caveat]:
    judge, correction = frame.judgement.source, results.correction
    if judge is None:
        return
    again = next((one for one in results.agreement if one.kind == "rejudge" and one.a == judge.name), None)
    if again is None and not judge.definition.imported:
        yield Caveat(code="no_rejudge", note="The sample has not been judged a second time.", owed=True)
    elif again and again.deterministic:
        yield Caveat(code="deterministic", note="The judge is deterministic, so its re-judge kappa proves nothing.")
    elif again and again.agree == again.n:
        yield Caveat(
            code="self_agreement",
            note="The judge repeated every verdict. If it is deterministic, its kappa proves nothing.",
        )
    if correction is None and judge.definition.by == "model":
        yield Caveat(
            code="no_person",
            note="No person has checked the judge, and agreeing with itself is not accuracy.",
            owed=True,
        )
    elif correction and correction.obstacle:
        yield Caveat(
            code="no_correction",
            note=f"The labels of {correction.rater} give agreement and no correction: {correction.obstacle}.",
            owed=True,
        )
    elif correction:
        if blank := [one.window for one in results.estimates if one.id == "relevant_corrected" and one.value is None]:
            yield Caveat(
                code="unlabelled_draw",
                note=f"Relevance is not corrected in {listed(map(repr, blank))}: some of its rows have no labelled "
                "sample.",
                owed=True,
            )
        if thin := [window for window in correction.thinnest if not results.find("open_ratio_corrected", window)]:
            yield Caveat(
                code="conditionals_judged",
                note=f"The rows conditioned on relevance stay as judged in {listed(map(repr, thin))}: correcting them "
                "takes "
                f"{correction.needed} labels in every stratum of verdict and outcome, and the thinnest has "
                f"{min(correction.thinnest[window] for window in thin)}.",
                owed=True,
            )
    if late := [one.name for one in results.passes if one.imported and one.after_report]:
        yield Caveat(code="labels_after_report", note=f"The labels of {listed(late)} were made after a report existed.")
    if frame.reported(APPLIED) is None:
        yield Caveat(code="no_applied", note="Whether a note was applied is unmeasured.", owed=True)
    else:
        yield Caveat(
            code="partly_blind",
            note="The pass on whether a note was applied is partly blind, since the agent's own words can give away "
            "a read or an arm. A checked quote stops invented evidence, and does not stop a misreading.",
        )


def _outcomes(frame: Frame, results: Results) -> Iterator[Caveat]:
    human = [outcome for outcome, yes in zip(frame.outcomes, frame.human, strict=True) if yes]
    if unknown := Counter(outcome.unknown for outcome in human if outcome.unknown):
        why = "; ".join(f"{unknown[reason]:,}: {text}" for reason, text in UNKNOWN_BECAUSE.items() if reason in unknown)
        yield Caveat(
            code="unknown",
            note=f"The outcome is unknown for {count(unknown.total(), 'human prompt')}, which the read rates leave "
            f"out ({why}).",
        )
    if undelivered := sum(outcome.delivered is False for outcome in human):
        yield Caveat(
            code="undelivered",
            note=f"The read rates leave out {count(undelivered, 'human prompt')} whose names were never delivered.",
        )
    unopened = [one for one in human if not (one.unknown or one.opened or one.delivered is False)]
    doubts: dict[str, tuple[Callable[[Outcome], bool], str]] = {
        "damaged": (lambda one: one.damaged, "in a session whose transcript is damaged or incomplete"),
        "running": (lambda one: one.running, "in a session that may still have been running at the freeze"),
        "vague_glob": (lambda one: one.vague_glob, "followed by a shell pattern that may have shown the note"),
    }
    for code, (doubtful, where) in doubts.items():
        if doubted := sum(map(doubtful, unopened)):
            yield Caveat(code=code, note=f"Counted as unopened: {count(doubted, 'firing')} {where}.")
    if off := sum(outcome.off_clock for outcome in human):
        yield Caveat(
            code="off_clock",
            note=f"The transcripts hold the prompts of {count(off, 'firing')}, but not near the logged time. Check "
            "the log's time zone.",
            owed=True,
        )
    if results.experiments:
        yield Caveat(
            code="arms_pooled",
            note="The read rates pool the delivery arms, which are meant to change them. See the comparison of arms.",
        )
    opened = results.find("opened", ALL)
    if opened and 0 < opened.sessions < _FEW_SESSIONS:
        yield Caveat(
            code="few_sessions",
            note=f"The read rates rest on {count(opened.sessions, 'session')}; coverage was measured from "
            f"{_FEW_SESSIONS} up.",
        )


def _input(frame: Frame, results: Results) -> Iterator[Caveat]:
    if none := [one.window for one in results.estimates if one.id == "machine" and one.n and not one.k]:
        named = listed([f"'{window}'" for window in none if window != ALL] or ["the log"])
        yield Caveat(
            code="no_machine",
            note=f"There is no machine prompt in {named}. If the hook skips them, that holds by construction and is "
            "no evidence.",
        )
    if cut := sum(row.cut for row in frame.rows):
        yield Caveat(code="cut", note=f"The log cut {count(cut, 'prompt')} that no transcript completes.")
    if twice := sum(row.lookalike for row in frame.data.rows):
        yield Caveat(
            code="lookalikes",
            note=f"Two snapshots seem to hold {count(twice, 'firing')} under different times or ids, as when a log is "
            "frozen again in another time zone or from a spreadsheet. Each counts twice until `exclude` names one.",
            owed=True,
        )
    if outside := results.accounting["outside"]:
        yield Caveat(code="outside", note=f"Left out: {count(outside, 'firing')} outside every window.")
    if frame.design.exclude:
        yield Caveat(code="excluded", note=f"The protocol excludes {listed(frame.design.exclude)}.")
    for snapshot in frame.data.snapshots:
        if snapshot.name not in frame.design.exclude and (found := findings_of(snapshot.summary)):
            yield Caveat(code=f"input:{snapshot.name}", note=f"In {snapshot.name}: {'; '.join(found)}.")
    if late := [change.key for change in results.changes if change.after_verdicts or change.after_outcomes]:
        yield Caveat(
            code="changed",
            note=f"The protocol changed after verdicts or outcomes existed: {listed(dict.fromkeys(late))}.",
        )
