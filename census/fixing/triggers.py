"""A trigger: a short condition on acts under which a note is needed, and the hook that then gives the note's text.

The condition is chosen on half of the sessions and scored on the others, against the verdicts. No model is asked.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import ceil
from pathlib import Path

from census.fixing.edits import Edit, adding_json, present_bytes
from census.fixing.needs import JudgedTurn, NoteHistory
from census.fixing.remedy import Proof, Remedy
from census.hooks import client_settings
from census.hooks.trigger import MOST_CHARACTERS, meets
from census.population.state import State
from census.scoring import ReplayRate, in_words, precision_of, recall_of
from frozen.catalogue import CHARACTERS_PER_TOKEN
from frozen.events import Call, Compaction, Prompt
from joins.acts import Act, acts_of
from joins.clients.claude import CLIENT as CLAUDE_CODE
from joins.shell.actions import A_SCRIPT
from reports.wording import count, listed

MOST_CONDITIONS = 3
ENOUGH = 0.5
"""The recall and the precision that a trigger must have: it reaches most needs, and is mostly right."""
_LEAST_GAIN = 0.05
"""In F1, for one more condition."""
_SURE = 0.95
"""The precision from which an edit is added to a trigger that has only commands."""
_FEWEST_NEEDS = 2
"""That a condition must add to those which are reached already."""


def conditions_met_by(act: Act) -> Iterator[str]:
    """The best of equals first. The hook sees only edits and commands, and a path outside the project is private."""
    if act.verb == "ran":
        yield str(act)
        if " " in act.subject and act.subject != A_SCRIPT:
            yield f"ran {act.subject.split()[0]}"
    elif act.verb == "edited" and not act.outside:
        *folders, name = act.subject.split("/")
        if act.extension:
            yield f"edited *{act.extension}"
        for mark in "_.":
            if mark in name.removesuffix(act.extension).lstrip(mark):
                yield f"edited *{mark}{name.removesuffix(act.extension).rpartition(mark)[2]}{act.extension}"
        yield from (f"edited {'/'.join(folders[:depth])}/*" for depth in range(1, len(folders) + 1))
        yield str(act)


def choose_conditions(turns: Sequence[JudgedTurn], about: str) -> list[str]:
    """One at a time, the condition that most raises F1. Empty unless together they are good enough on these turns.

    Of equals, it is one that the note's description `about` speaks of, and then the broadest edit or the
    narrowest command.
    """
    met_at: dict[str, set[int]] = defaultdict(set)
    breadth: dict[str, int] = {}
    for at, turn in enumerate(turns):
        for act in turn.acts:
            for place, condition in enumerate(conditions_met_by(act)):
                met_at[condition].add(at)
                breadth[condition] = min(place, breadth.get(condition, place))
    needs = {at for at, turn in enumerate(turns) if turn.needed}

    def f1(reached: set[int]) -> float:
        return 2 * len(reached & needs) / max(1, len(reached) + len(needs))

    chosen, reached = list[str](), set[int]()
    while len(chosen) < MOST_CONDITIONS:
        useful = (one for one in met_at if len((met_at[one] - reached) & needs) >= _FEWEST_NEEDS)
        ranked = ((-f1(reached | met_at[one]), one.split()[-1] not in about, breadth[one], one) for one in useful)
        *_, best = min(ranked, default=(None,))
        if best is None or f1(reached | met_at[best]) < f1(reached) + _LEAST_GAIN:
            break
        chosen.append(best)
        reached |= met_at[best]
    if len(reached & needs) < ENOUGH * max(len(needs), len(reached)):
        return []
    if any(one.startswith("edited") for one in chosen):
        return chosen
    # A test or a linter tells the same turns as the edits before it, but by then the text would come too late.
    edits = (one for one in met_at if one.startswith("edited") and _is_a_sure_sign(met_at[one], needs))
    *_, edit = min(((-len(met_at[one]), breadth[one], one) for one in edits), default=(None,))
    return [edit, *chosen[: MOST_CONDITIONS - 1]] if edit else chosen


def _is_a_sure_sign(met: set[int], needs: set[int]) -> bool:
    return len(met & needs) >= max(_SURE * len(met), ENOUGH * len(needs), _FEWEST_NEEDS)


def _is_met(acts: Collection[Act], conditions: Sequence[str]) -> bool:
    return any(meets(str(act), condition) for act in acts if not act.outside for condition in conditions)


def trigger(state: State, history: NoteHistory) -> Remedy | None:
    """None where no act tells the turns that need the note from the others."""
    choosing = history.choosing_sessions(state.protocol.design.seed)
    # A condition is printed and written to a settings file, so no sensitive turn may shape it.
    shaping = [turn for turn in history.turns if turn.prompt.session in choosing and not turn.prompt.sensitive]
    others = [turn for turn in history.turns if turn.prompt.session not in choosing]
    if not any(turn.needed for turn in others) or not (conditions := choose_conditions(shaping, history.note.about)):
        return None
    scored = [turn.scored(named=_is_met(turn.acts, conditions)) for turn in others]
    recall, precision = recall_of(scored), precision_of(scored)
    reached = [turn for turn in others if turn.missed and _is_met(turn.acts, conditions)]
    sessions = len({turn.prompt.session for turn in others})
    deliveries, size = _deliveries(state, others, conditions), _tokens_in(history.note.file)
    edit, obstacle = _edit(history, conditions)
    when = listed(conditions, "or")
    cost = f", adding about {size * deliveries:,} tokens ({size:,} each time)" if size else ""
    return Remedy(
        history.note.label,
        "trigger",
        f"The need comes from an act: it arose in the turns in which the agent {when}. The prompt need not say so, "
        "and no description can mend that.",
        obstacle
        or "A hook gives the agent the text just before the first such act of a session, and again after each "
        "compaction. It refuses that one call with the text as the reason, and the agent then makes it again.",
        _proof(recall, precision),
        edit,
        {"recall": recall, "precision": precision},
        facts={
            "conditions": conditions,
            "project": history.project,
            "sessions": sessions,
            "misses_reached": len(reached),
            "deliveries": deliveries,
            "tokens_added": size * deliveries if size else None,
        },
        score=(
            f"The condition was chosen on {count(len(choosing), 'session')}, and scored on the other {sessions:,}.",
            f"Recall: of the turns that needed it, the condition held in {in_words(recall)}.",
            f"Precision: of the turns in which the condition held, {in_words(precision)} needed it.",
            f"In those sessions it would have reached {len(reached):,} of {sum(turn.missed for turn in others):,} "
            f"misses, by giving the text {count(deliveries, 'time')}{cost}.",
        ),
    )


def _proof(*rates: ReplayRate) -> Proof:
    """By the intervals, and not by the values, so that 1 of 1 proves nothing."""
    if all(rate.low is not None and rate.low >= ENOUGH for rate in rates):
        return "holds"
    return "does not hold" if any(rate.high is not None and rate.high < ENOUGH for rate in rates) else "cannot tell"


def _deliveries(state: State, turns: Sequence[JudgedTurn], conditions: Sequence[str]) -> int:
    """Once between compactions and once for each subagent, unless the agent had the text in that turn anyway."""
    seen = {turn.event.id for turn in turns if turn.seen}
    given = set[tuple[str, int, int]]()
    for session in {turn.prompt.session for turn in turns}:
        place, compactions, has_it = state.population.catalogues.places[session], 0, False
        for event in state.population.sessions[session].events:
            if isinstance(event, Compaction):
                compactions += 1
            elif isinstance(event, Prompt):
                has_it = event.id in seen
            elif isinstance(event, Call) and (event.subagent or not has_it):
                acts = list(acts_of(event, (place.checkout, place.project)))
                if _is_met(acts, conditions):
                    given.add((session, compactions, event.briefed))
    return len(given)


def _tokens_in(file: str) -> int | None:
    data = present_bytes(Path(file)) if file else None
    return None if data is None else ceil(min(len(data), MOST_CHARACTERS) / CHARACTERS_PER_TOKEN)


def _edit(history: NoteHistory, conditions: Sequence[str]) -> tuple[Edit | None, str]:
    """The change to the project's personal settings, or else why there can be none."""
    note, project = history.note, Path(history.project)
    if all(turn.client is not CLAUDE_CODE for turn in history.turns):
        return None, (
            f"The hook for a trigger works only in Claude Code, and these sessions are of {history.client.title}. "
            "State the condition in the project's instruction file, and later runs will report what followed."
        )
    if not project.is_dir() or not note.file or not Path(note.file).is_file():
        return None, "Its file or its project is not on this machine. Run this command where they are."
    path = project / client_settings.PERSONAL_SETTINGS
    before = present_bytes(path)
    settings = client_settings.parse(before, str(path))
    if client_settings.without_trigger(settings, note.label) != settings:
        return None, f"A trigger for it is installed already, in {path}. To replace that one, --undo it first."
    groups = client_settings.trigger_groups(str(project), note.label, note.file, conditions)
    return adding_json(path, before, {"hooks": {event: [group] for event, group in groups.items()}}), ""
