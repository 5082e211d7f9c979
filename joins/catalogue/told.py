"""What a session's own transcript says that the agent had been told, at each of its prompts."""

from collections.abc import Iterable
from typing import NamedTuple

from frozen.events import Event, InstructionFile, Instructions, ListedSkill, Listing, Prompt
from joins.sessions.timelines import Timeline


class Told(NamedTuple):
    """None stands for something that the transcript does not hold."""

    skills: tuple[ListedSkill, ...] | None = None
    files: tuple[InstructionFile, ...] | None = None
    """The instruction files that the client loads at the start, with the memory index."""
    attached: tuple[InstructionFile, ...] = ()
    """Subfolders' files and path-scoped rules, which the client attaches when the agent first reads beneath them."""

    def after(self, event: Listing | Instructions) -> "Told":
        if isinstance(event, Listing):
            earlier = self.skills or () if event.adds else ()
            return self._replace(skills=tuple({skill.name: skill for skill in (*earlier, *event.skills)}.values()))
        if not event.adds:
            return self._replace(files=event.files, attached=())
        return self._replace(attached=tuple({file.path: file for file in (*self.attached, *event.files)}.values()))


class Turn(NamedTuple):
    prompt: Prompt
    told: Told
    """When the agent began to answer."""
    attached: tuple[InstructionFile, ...]
    """What the client attached between then and the next prompt."""


def turns(timeline: Timeline) -> dict[str, Turn]:
    """By the id of the prompt's event. A fork starts with what its original had been told."""
    told = _after_all(Told(), timeline.inherited)
    by_prompt: dict[str, Turn] = {}
    current: str | None = None
    for event in timeline.events:
        if isinstance(event, Prompt):
            current = event.id
            by_prompt[current] = Turn(event, told, ())
        elif isinstance(event, Listing | Instructions):
            told = told.after(event)
            if event.prompt is not None and event.prompt in by_prompt:
                by_prompt[event.prompt] = by_prompt[event.prompt]._replace(told=told)
            elif current is not None and isinstance(event, Instructions) and event.adds:
                turn = by_prompt[current]
                by_prompt[current] = turn._replace(attached=turn.attached + event.files)
    return by_prompt


def _after_all(told: Told, events: Iterable[Event]) -> Told:
    for event in events:
        if isinstance(event, Listing | Instructions):
            told = told.after(event)
    return told
