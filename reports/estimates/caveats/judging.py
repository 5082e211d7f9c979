"""Caveats on which verdicts the rates rest on."""

from collections.abc import Iterator

from frozen.design import Design, design_in
from frozen.passes import RELEVANCE, Pass
from reports.estimates.frame import Frame
from reports.estimates.hook_rates import notes_unsaid
from reports.results import Caveat, Results


def coded(code: str, question: str) -> str:
    """The code of a caveat that any question can have. On relevance it has no suffix."""
    return code if question == RELEVANCE else f"{code}:{question}"


def of_verdicts(frame: Frame, results: Results, unaskable: int = 0) -> Iterator[Caveat]:
    """`unaskable` rows have no verdict and are owed none."""
    judge = frame.judgement.source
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
    yield from _other_passes(results, frame.design, RELEVANCE)
    yield from _drift(frame)
    if frame.pooled is not frame.judgement:
        alike = frame.pooled.source
        yield Caveat(code="uneven_cut", owed=alike is None, names={"pass": [alike.name] if alike else []})


def of_unsaid_notes(frame: Frame) -> Iterator[Caveat]:
    said = frame.judgement
    if unsaid := int((frame.human & said.yes & ~said.says_which).sum()):
        left_out = 0 if frame.catalogue else int((frame.human & notes_unsaid(frame, said)).sum())
        yield Caveat(code="which_note_unsaid", owed=True, numbers={"rows": unsaid, "left_out": left_out})


def of_further_passes(results: Results, frame: Frame) -> Iterator[Caveat]:
    for question in dict.fromkeys(pass_.question for pass_ in results.passes if pass_.question != RELEVANCE):
        yield from _other_passes(results, frame.design, question)


def _other_passes(results: Results, design: Design, question: str) -> Iterator[Caveat]:
    passes = [pass_ for pass_ in results.passes if pass_.question == question]
    reported = [pass_.name for pass_ in passes if pass_.reported]
    others = [pass_.name for pass_ in passes if not (pass_.reported or pass_.repeats or pass_.imported)]
    if reported and others:
        chosen_by = "protocol" if question in design.reported_passes else "rule"
        names = {"question": [question], "pass": reported, "others": others, "chosen_by": [chosen_by]}
        yield Caveat(code=coded("other_passes", question), names=names)


def of_outdated_passes(frame: Frame) -> Iterator[Caveat]:
    """Editing a question starts a new pass, and the report keeps the first that finished."""
    passes = frame.data.passes
    for question in dict.fromkeys(pass_.definition.question.name for pass_ in passes):
        reported = frame.reported(question)
        if reported and not reported.definition.imported and (changed := _changed_since(frame, reported)):
            later = passes[next(at for at, pass_ in enumerate(passes) if pass_ is reported) + 1 :]
            newer = [
                pass_.name
                for pass_ in later
                if pass_.definition.question.name == question
                and not (pass_.definition.repeats or pass_.definition.imported or _changed_since(frame, pass_))
            ]
            names = {"question": [question], "pass": [reported.name], "changed": changed, "newer": newer}
            yield Caveat(code=coded("earlier_protocol", question), names=names)


def _changed_since(frame: Frame, pass_: Pass) -> list[str]:
    """The terms of the asking that the protocol has changed since this pass began."""
    now, then, question = frame.design, frame.design, pass_.definition.question
    for entry in frame.data.entries:
        if entry.step == "plan" and entry.subject == pass_.name:
            break
        then = design_in(entry) if entry.step == "protocol" else then
    # The protocol lists a built-in question only where it is reworded, and in the form that it has for a hook.
    worded = now.questions.get(question.name)
    changed = {
        "wording": worded != then.questions.get(question.name) and worded != question,
        "seed": now.seed != then.seed,
        "max_prompt": now.max_prompt != then.max_prompt,
        "cut_alike": now.cut_alike != then.cut_alike and frame.pooled is frame.judgement,
        "effort": now.effort != then.effort and not pass_.definition.screening,
    }
    return [term for term, is_changed in changed.items() if is_changed]


def _drift(frame: Frame) -> Iterator[Caveat]:
    pairs = zip(frame.rows, frame.judgement.verdicts, strict=True)
    given = {(row.window, said.round, said.day, said.model) for row, said in pairs if said and said.round}
    windows = [window for window in frame.windows if any(own[0] == window for own in given)]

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
