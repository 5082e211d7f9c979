"""What a judge is told of a turn besides its prompt: what came before it, and what the agent did.

Both are pure functions of the stored events. The acts hold no read, search or load, so two turns that differ only in
what was loaded have the same acts.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from frozen.events import Call, Event, Prompt, Rewind
from joins.paths import WORKTREES_FOLDER, normalise
from joins.sessions.timelines import Timeline
from joins.shell.actions import LOOKING_WORDS, actions
from joins.tools import EDITORS, SUBAGENTS, words_in_name

MOST_ACTS = 25
PROMPTS_BEFORE = 3

_CHANGING_WORDS = frozenset(
    """
    add append apply approve archive assign build cancel click close comment commit create delete deploy edit execute
    fill generate insert install merge move patch post publish push put remove rename replace reply run save send set
    start stop submit transition trigger update upload write
    """.split()  # noqa: SIM905
)
"""A tool of an MCP server is an act only if its name has one of these. Any other may be a way to read."""
_IN_A_WORKTREE = re.compile(rf"{WORKTREES_FOLDER}/[^/]+(?=/)")
_ABSOLUTE = re.compile(r"/|~|[A-Za-z]:/|\.\./")
_EXTENSION = re.compile(r"(?<=[^/])\.[A-Za-z0-9]{1,10}\Z")


class Act(NamedTuple):
    """One thing that the agent did, or tried to do. It prints as a judge sees it, such as `edited a/b.go`."""

    verb: Literal["edited", "ran", "used", "started"]
    subject: str
    """A path from the project's root, or an absolute one outside it; a program with its subcommand; or a tool."""

    @property
    def outside(self) -> bool:
        return self.verb == "edited" and _ABSOLUTE.match(self.subject) is not None

    @property
    def extension(self) -> str:
        """Of an edited file, with its dot."""
        found = _EXTENSION.search(self.subject) if self.verb == "edited" else None
        return found[0] if found else ""

    def __str__(self) -> str:
        if self.outside:  # Such a path is private, and may be that of a memory which the agent has just read.
            return " ".join(filter(None, ("edited a", self.extension, "file outside the project")))
        return f"{self.verb} {self.subject}"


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
            working_on.append([*working_on[-1], event] if event.queued or event.resumes_work else [event])
        elif isinstance(event, Call):
            # A subagent in the background can outlast the turn that gave it its task.
            prompts = working_on[bisect_right(times, event.briefed) if event.briefed else -1]
            typed = [prompt for prompt in prompts if prompt.by_person and not prompt.resumes_work] or prompts
            if typed and (typed[-1].id in sensitive or sensitive.isdisjoint(prompt.id for prompt in prompts)):
                acts[typed[-1].id] |= dict.fromkeys(acts_of(event, roots))
    return {prompt: tuple(done) for prompt, done in acts.items()}


def acts_of(event: Event, roots: Sequence[str]) -> Iterator[Act]:
    """A call that failed or was refused counts too: a hook may refuse it just because a note was not loaded."""
    if not isinstance(event, Call):
        return
    if event.command is not None:
        for action in actions(event.command, event.cwd, powershell=event.tool == "PowerShell"):
            if action.command:
                yield Act("ran", action.command)
            elif not (edit := _edited(action.path, roots)).outside:  # Output is often sent to /tmp to be read there.
                yield edit
    elif event.tool.rpartition("__")[2] in SUBAGENTS:
        yield Act("started", "a subagent")
    elif event.tool in EDITORS:
        yield from _edits(event, roots)
    elif event.tool.startswith("mcp__"):
        words = words_in_name(event.tool)
        if words & {"edit", "write"} and "file" in words and event.paths:
            yield from _edits(event, roots)
        elif words & _CHANGING_WORDS and not words & LOOKING_WORDS:
            yield Act("used", event.tool.removeprefix("mcp__"))


def _edits(call: Call, roots: Sequence[str]) -> Iterator[Act]:
    return (_edited(normalise(path, call.cwd), roots) for path in ([call.path] if call.path else call.paths))


def _edited(path: str, roots: Sequence[str]) -> Act:
    """A worktree's copy of a file is the project's own."""
    for spelling in (_IN_A_WORKTREE.sub("", path), path):
        for root in roots:
            if spelling.startswith(folder := root.rstrip("/") + "/"):
                return Act("edited", spelling.removeprefix(folder))
    return Act("edited", path)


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
