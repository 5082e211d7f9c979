"""Judge every row, judge the sample again, and record what a killed run had stored."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from census.options import JudgeOptions
from census.population.items import applicable, draws_for, record_draws, sampled, wanted_by
from census.population.state import State
from census.protocol.conditions import AppliesWhen
from census.steps.judge_plan import Judged, PlannedPass
from census.steps.next_commands import question_flag
from frozen.errors import InputError
from frozen.passes import EXCHANGES, RELEVANCE, Definition, Question, path, read_trials
from frozen.store import Store
from judging import journal
from judging.blind import fields_of
from judging.judges.interface import NotInstalled
from judging.judges.registry import offers

__all__ = ["Judged", "PlannedPass", "every_pass", "every_row", "the_sample"]


def _check_ready(state: State, store: Store, question: Question, *, writing: bool) -> None:
    """Refuse a question whose inputs are missing. The outcomes are computed, where this command may write."""
    if question.name == RELEVANCE:
        return
    condition = AppliesWhen(question.applies_when)
    if any("relevant" in name for name in condition.names) and state.reported() is None:
        raise InputError(f"'{question.name}' depends on the verdicts on relevance. First run: census judge")
    if condition.needs_outcomes and not state.joined:
        if not writing:
            raise InputError(f"'{question.name}' depends on the outcomes. First run: census join")
        from census.steps.join import ensure_outcomes

        ensure_outcomes(state, store)
    needs = [field.sent for field in fields_of(question).values() if field.from_evidence]
    if needs and not state.population.evidence:
        sources = "--transcripts PATH --catalogue" if state.of_catalogue else "LOG --transcripts PATH"
        raise InputError(
            f"'{question.name}' needs {' and '.join(needs)}, which no snapshot holds. "
            f"Run: census freeze {sources} --evidence"
        )


def _check_rules(state: State) -> None:
    rules = state.written_rules
    if rules.numbered:
        state.listener.note("`census rules` lists the written rules, and rules.exclude in study.toml leaves some out.")
    elif rules.unknown_instructions:
        raise InputError(
            "These transcripts do not hold the instruction files. Freeze them again with: --notes CLAUDE.md --evidence"
        )
    else:
        raise InputError("No written rule was found in the instruction files, or rules.exclude leaves all of them out.")


def every_row(state: State, store: Store, options: JudgeOptions, name: str, *, writing: bool = True) -> PlannedPass:
    """Plan the pass over all the rows that the question called `name` applies to."""
    question, settings = state.question(name), state.protocol.judge
    if not state.population.counted:
        days = state.population.days
        raise InputError(f"No firing is in a window{f': they run from {days}' if days else ''}. Check [windows].")
    _check_ready(state, store, question, writing=writing)
    if question.per_rule:
        _check_rules(state)
    items, unaskable = applicable(state, question)
    definition = Definition(
        question, "", state.protocol.seed, settings.max_prompt, settings.cut_alike, effort=settings.effort
    )
    return PlannedPass(state, store, options, definition, items, unaskable=len(unaskable))


def the_sample(state: State, store: Store, options: JudgeOptions, name: str, *, writing: bool = True) -> PlannedPass:
    """Plan the re-judge of the reported pass's sample."""
    name = state.question(name).name
    first = state.reported(name)
    if first is None:
        raise InputError(f"There are no verdicts to check yet. First run: census judge{question_flag(name)}")
    if first.definition.imported and not options.judge:
        raise InputError(f"The pass '{first.name}' was made elsewhere. Name a judge for its sample with --judge.")
    items = applicable(state, first.definition.question).items
    draws = draws_for(state, name, items)
    planned = PlannedPass(
        state, store, options, replace(first.definition, repeats=first.name), sampled(draws, name, items)
    )
    if writing:
        record_draws(store, draws)
    return planned


def _made_elsewhere(state: State, question: str) -> bool:
    reported = state.reported(question)
    return reported is not None and reported.definition.imported and reported.finished_at is not None


def _why_not_asked(done: Sequence[Judged], options: JudgeOptions) -> str | None:
    if done and done[0].screening:
        return "the local judge can only screen relevance"
    return "--plan covers relevance alone" if done and options.plan else None


def every_pass(state: State, store: Store, options: JudgeOptions) -> list[Judged]:
    """Relevance and its re-judge, and then the same for each question in the protocol."""
    named, note = options.judge or state.protocol.judge.model, state.listener.note
    if not (state.passes or named):
        note("\n".join(offers()))
    budget, done = options.budget(), list[Judged]()
    try:
        for question in state.protocol.design.questions:
            if not named and _made_elsewhere(state, question):
                continue
            if why := _why_not_asked(done, options):
                note(f"'{question}' was not asked, since {why}.")
                continue
            done.append(every_row(state, store, options, question).run(budget))
            # Only the reported pass is checked, and by its own judge: another one that ran now is a second opinion.
            if (first := state.reported(question)) and first.name == done[-1].name:
                done.append(the_sample(state, store, dataclasses.replace(options, plan=None), question).run(budget))
    except NotInstalled as missing:
        note(f"Warning: rows are left unjudged, and the report has only what can be counted without them. {missing}")
    return done


def recover(state: State, store: Store) -> None:
    for pass_ in (*state.passes, *read_trials(store)):
        if path(pass_.name, EXCHANGES) in store.growing:
            journal.close(store, pass_.plan, wanted_by(state, pass_.definition))
