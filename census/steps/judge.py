"""Judge every row, judge the sample again, and record what a killed run had stored."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from census.inputs.choices import read_choices
from census.options import JudgeOptions
from census.population.items import applicable, draws_for, left_unfinished, record_draws, sampled, wanted_by
from census.population.state import State
from census.protocol.conditions import AppliesWhen
from census.steps.judge_plan import Held, Judged, NoJudge, PlannedPass
from census.steps.next_commands import question_flag
from frozen.errors import InputError, Stopped
from frozen.passes import (
    APPLIED,
    EXCHANGES,
    OVERLAP,
    RELEVANCE,
    RULES,
    SORTING,
    Definition,
    Question,
    path,
    read_trials,
)
from frozen.store import Store
from judging import journal
from judging.blind import as_asked, fields_of
from judging.costs import Budget
from judging.judges.interface import NotInstalled

__all__ = ["Judged"]


def _check_ready(state: State, store: Store, question: Question, *, writing: bool) -> None:
    """Refuse a question whose inputs are missing. The outcomes are computed, where this command may write."""
    if question.name == RELEVANCE:
        return
    condition = AppliesWhen(question.applies_when)
    if any("relevant" in name for name in condition.names) and state.reported() is None:
        raise InputError(f"'{question.name}' depends on the verdicts on relevance. First run: census judge")
    # Which of several equal notes a turn needed depends on what it saw, so such rows must not be asked before a join.
    judged = None if question.per_rule or question.of_passages else state.reported()
    has_equals = judged is not None and any(verdict.equals for verdict in judged.verdicts.values())
    if (condition.needs_outcomes or question.per_note or has_equals) and not state.joined:
        if not writing:
            raise InputError(f"'{question.name}' depends on the outcomes. First run: census join")
        from census.steps.join import ensure_outcomes

        ensure_outcomes(state, store)
    needs = [shown.sent for shown in fields_of(question).values() if shown.from_evidence]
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
    elif state.rulebooks.unknown_instructions:
        raise InputError(
            "These transcripts do not hold the instruction files. Freeze them again with: --notes CLAUDE.md --evidence"
        )
    else:
        raise InputError("No written rule was found in the instruction files, or rules.exclude leaves all of them out.")


def every_row(
    state: State, store: Store, options: JudgeOptions, name: str, *, writing: bool = True, sampled: bool = False
) -> PlannedPass:
    """Plan the pass over all the rows that the question called `name` applies to, or only those that `run` samples."""
    question = state.question(name)
    if not state.population.counted:
        days = state.population.days
        raise InputError(f"No firing is in a window{f': they run from {days}' if days else ''}. Check [windows].")
    _check_ready(state, store, question, writing=writing)
    if question.per_rule and not (sampled and state.rulebooks.candidates):
        _check_rules(state)
    items, unaskable, _ = applicable(state, question, every=not sampled)
    if question.of_passages:  # A passage is asked about once, whichever judge the study has by now.
        answered = state.written_rules.answers(question.name)
        items = [item for item in items if item.id not in answered]
    return PlannedPass(state, store, options, definition_of(state, question), items, unaskable=len(unaskable))


def definition_of(state: State, question: Question) -> Definition:
    """By today's protocol, and with no judge yet."""
    settings = state.protocol.judge
    return Definition(
        question, "", state.protocol.seed, settings.max_prompt, settings.cut_alike, effort=settings.effort
    )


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


def one_pass(state: State, store: Store, options: JudgeOptions, name: str) -> Judged:
    """`census judge`. It names its question, so only a pass that would send more text than before is held back.

    The written rules take three passes: which passages are rules, what each turn did, and which rules say the same.
    """
    planned = every_row(state, store, options, name)
    if not options.asks_for_new_pass and planned.lacking() and (why := planned.sends_more_text()):
        command = f"census judge{question_flag(planned.definition.question.name)} --new-pass"
        raise Stopped(f"{planned.held(why)} To start it: {command}")
    if planned.definition.question.name != RULES or not planned.definition.question.per_rule or options.plan:
        return planned.run(options.budget())
    budget, by_that_judge = (
        options.budget(),
        dataclasses.replace(options, judge=planned.spec, base_url=planned.base_url),
    )
    every_row(state, store, by_that_judge, SORTING).run(budget)
    judged = every_row(state, store, by_that_judge, RULES, sampled=True).run(budget)
    every_row(state, store, by_that_judge, OVERLAP).run(budget)
    return judged


def due_questions(state: State) -> Iterator[str]:
    """The questions that `run` asks, in order. One that no row can be asked yet is passed over."""
    yield RELEVANCE
    further = [name for name in state.protocol.design.questions if name != RELEVANCE]
    if state.of_catalogue and state.population.evidence:
        yield from [APPLIED] if state.reported() else []
        further = [name for name in further if name != APPLIED]
        if state.question(RULES).per_rule and state.rulebooks.candidates:
            further = [SORTING, RULES, OVERLAP, *further]
    yield from dict.fromkeys(further)


@dataclass
class Passes:
    """What came of the passes that `run` was due to ask."""

    judged: list[Judged] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    """For each pass that was paid for while the report lacks rows in another: what the user can do about it."""


def every_pass(state: State, store: Store, options: JudgeOptions) -> Passes:
    """Each due question and its re-judge. With no judge named, now or earlier, nothing is asked."""
    named, note = options.judge or state.protocol.judge.model, state.listener.note
    budget, passes = options.budget(), Passes()
    if not (named or state.passes or read_choices(store.root, ()).judge):
        return passes
    try:
        for question in due_questions(state):
            if not named and _made_elsewhere(state, question):
                continue
            if why := _why_not_asked(passes.judged, options):
                if question in state.protocol.design.questions:
                    note(f"'{question}' was not asked, since {why}.")
                continue
            _ask_or_hold(state, store, options, question, budget, passes)
    except NoJudge:
        pass
    except NotInstalled as missing:
        note(f"Warning: rows are left unjudged, and the report has only what can be counted without them. {missing}")
    return passes


def _why_not_asked(done: Sequence[Judged], options: JudgeOptions) -> str | None:
    if done and done[0].screening:
        return "the local judge can only screen relevance"
    return "--plan covers relevance alone" if done and options.plan else None


def _ask_or_hold(
    state: State, store: Store, options: JudgeOptions, question: str, budget: Budget, passes: Passes
) -> None:
    planned = every_row(state, store, options, question, sampled=True)
    if not (planned.items or question in state.protocol.design.questions):
        return
    unreported = None if planned.definition.question.of_passages else planned.goes_unreported()
    # A judge that is named on the command line is a second opinion which the user has asked for.
    why = planned.sends_more_text() or planned.is_new_to_the_study() or (None if options.judge else unreported)
    if not why and (earlier := next((one for one in passes.held if one.question in (RELEVANCE, SORTING)), None)):
        why = f"The question '{question}' waits for the pass on {earlier.question}."
    if why and planned.lacking() and not options.asks_for_new_pass:
        passes.held.append(planned.held(why))
        return
    passes.judged.append(planned.run(budget))
    if planned.definition.question.of_passages or not (first := state.reported(question)):
        return
    if first.name == passes.judged[-1].name:  # Only the reported pass is checked, and by its own judge.
        passes.judged.append(the_sample(state, store, dataclasses.replace(options, plan=None), question).run(budget))
    elif unreported and left_unfinished(state, [first]):
        passes.stale.append(f"{unreported} Rows that only the other pass has judged are missing from the report.")


def recover(state: State, store: Store) -> None:
    for pass_ in (*state.passes, *read_trials(store)):
        if path(pass_.name, EXCHANGES) in store.growing:
            journal.close(store, pass_.plan, as_asked(wanted_by(state, pass_.definition), pass_.definition))
