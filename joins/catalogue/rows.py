"""The rows of a catalogue study: one for each prompt that a person typed."""

from collections.abc import Iterator, Mapping, Sequence
from unicodedata import normalize

from frozen.events import Prompt
from frozen.firings import Firing, identify
from joins.sessions.timelines import Timeline


def prompt_rows(sessions: Mapping[str, Timeline], machine_markers: Sequence[str]) -> list[Firing]:
    """The rows with their ids. They hold no notes, so a row keeps its id when `--notes` adds to its catalogue."""
    return identify(
        Firing(session, prompt.time, normalize("NFC", prompt.text), (), prompt_event=prompt.id)
        for session, timeline in sessions.items()
        for prompt in _human_prompts(timeline, tuple(machine_markers))
    )


def _human_prompts(timeline: Timeline, machine_markers: tuple[str, ...]) -> Iterator[Prompt]:
    for event in timeline.events:
        if isinstance(event, Prompt) and event.by_person and not is_slash_command(event):
            text = event.text.lstrip()
            if text and not text.startswith(machine_markers):
                yield event


def is_slash_command(prompt: Prompt) -> bool:
    """A skill or a custom command that the person ran by name. In Codex, `$name` stands inside an ordinary prompt."""
    return prompt.skill is not None and prompt.text.startswith("/")
