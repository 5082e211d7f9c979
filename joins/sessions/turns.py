"""What a judge is told of a turn besides its prompt: what came before it, and what the agent did.

Both are pure functions of the stored events. The acts hold no read, search or load, so two turns that differ only in
what was loaded have the same acts.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from frozen.events import Call, Prompt, Rewind
from joins.acts import Act, acts_of
from joins.sessions.timelines import Timeline

MOST_ACTS = 25
PROMPTS_BEFORE = 3


class TurnContext(NamedTuple):
    """What surrounds one prompt."""

    typed: tuple[str, ...]
    """The last things that the person typed before it, oldest first, slash commands included."""
    last_words: str
    """The end of the agent's last message before it."""
    acts: tuple[Act, ...]
    """All that the agent and its subagents then did, in order, each once."""
    answered: bool


def turn_contexts(
    timeline: Timeline,
    roots: Sequence[str],
    is_sensitive: Callable[[Prompt], bool] = lambda prompt: False,
    machine_markers: tuple[str, ...] = (),
) -> dict[str, TurnContext]:
    """By the id of each prompt's event. `roots` are the folders that paths start from: the checkout and the project.

    A sensitive prompt is nobody's context, and nor are its turn's acts. The agent may repeat it at any later time, so
    none of its words after such a prompt are given.
    """
    events = [*timeline.inherited, *timeline.events]
    sensitive = {event.id for event in events if isinstance(event, Prompt) and is_sensitive(event)}
    acts = _acts_by_prompt(timeline, roots, sensitive)
    contexts: dict[str, TurnContext] = {}
    typed: tuple[str, ...] = ()
    typed_by_event: dict[str | None, tuple[str, ...]] = {}
    may_repeat = False
    for event in events:
        if isinstance(event, Rewind):
            typed = typed_by_event.get(event.to, ())
        elif isinstance(event, Prompt):
            if event.id in acts:
                last_words = "" if may_repeat else event.last_words
                contexts[event.id] = TurnContext(typed, last_words, acts[event.id], event.unanswered is None)
            if event.id in sensitive:
                may_repeat = True
            elif event.by_person and (text := event.text.strip()) and not text.startswith(machine_markers):
                typed = (*typed, text)[-PROMPTS_BEFORE:]
        typed_by_event[event.id] = typed
    return contexts


def _acts_by_prompt(timeline: Timeline, roots: Sequence[str], sensitive: set[str]) -> dict[str, tuple[Act, ...]]:
    """An act belongs to the last thing that the person typed in its turn, so that it brings about one need at most.

    A notification that wakes the agent starts no turn.
    """
    acts: dict[str, dict[Act, None]] = {}
    # For each prompt, when it came and the prompts that the agent was then working on.
    times: list[int] = []
    working_on: list[list[Prompt]] = [[]]
    for time, event in zip(timeline.clock, timeline.events, strict=True):
        if isinstance(event, Prompt):
            acts[event.id] = {}
            times.append(time)
            working_on.append([*working_on[-1], event] if event.continues_turn else [event])
        elif isinstance(event, Call):
            # A subagent in the background can outlast the turn that gave it its task.
            prompts = working_on[bisect_right(times, event.briefed) if event.briefed else -1]
            typed = [prompt for prompt in prompts if prompt.by_person and not prompt.resumes_work] or prompts
            if typed and (typed[-1].id in sensitive or sensitive.isdisjoint(prompt.id for prompt in prompts)):
                acts[typed[-1].id] |= dict.fromkeys(acts_of(event, roots))
    return {prompt: tuple(done) for prompt, done in acts.items()}


def act_lines(acts: Iterable[Act]) -> tuple[str, ...]:
    """At most `MOST_ACTS` distinct lines, in order.

    Where there are more, edits to files of a kind that is listed already give way first. So thirty edits to Go files
    do not hide the commit that follows them.
    """
    seen, repeats = Counter[str](), dict[str, int]()
    for act in acts:
        if (line := str(act)) not in repeats:
            kind = act.extension or line
            repeats[line] = seen[kind]
            seen[kind] += 1
    kept = set(sorted(repeats, key=repeats.__getitem__)[:MOST_ACTS])
    return tuple(line for line in repeats if line in kept)
