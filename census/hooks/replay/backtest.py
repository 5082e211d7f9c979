"""How often each hook rule would have fired in past sessions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from census.hooks.config import HookRule
from census.hooks.hook_rules import RuleTest
from census.hooks.payload import AFTER_TOOL, BEFORE_TOOL, PROMPT, Payload
from census.hooks.replay.judged import HookProject
from census.hooks.replay.setting import HookSetting, prompt_payload
from census.inputs.places import transcript_places
from census.population.state import State
from frozen.errors import InputError
from frozen.events import Call, Delivery, Prompt
from frozen.firings import Firing
from frozen.patterns import SlowPattern, UserPattern
from frozen.private_paths import PrivatePaths
from frozen.times import iso
from joins.clients.lines import Lines, RowDecoder
from joins.clients.scan import find_transcripts, read_transcripts
from joins.outcomes.placing import Anchors
from joins.outcomes.rebuild import by_session
from joins.reminders.projects import is_within, places
from joins.sessions.sensitive import touches
from joins.sessions.timelines import Timeline, timelines

_WHOLLY_FROZEN = ("Bash", "PowerShell", "Read")
"""The tools of which a snapshot keeps all the input that a hook rule searches."""


class Occasion(NamedTuple):
    payload: Payload
    time: int
    whole: bool
    """False where only what a snapshot keeps is known: a call's command and path, and no output."""

    def shows_all_for(self, rule: HookRule) -> bool:
        if self.whole:
            return True
        known = self.payload.arguments
        return rule.field in known or (bool(known) and rule.field is None and self.payload.tool in _WHOLLY_FROZEN)


class _Block(msgspec.Struct):
    type: str = ""
    id: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None


class _Message(msgspec.Struct):
    content: str | list[_Block] = ""


class _Progress(msgspec.Struct):
    message: "_TranscriptRow | str | None" = None
    """One of a subagent's own rows, which some clients keep nowhere else."""


class _TranscriptRow(msgspec.Struct, rename="camel"):
    message: _Message | None = None
    tool_use_result: Any = None
    data: _Progress | str | list[Any] | None = None


def occasions(
    sessions: Mapping[str, Timeline], files: Sequence[Path] = (), logged: Iterable[Firing] = ()
) -> Iterator[Occasion]:
    """`files` are the transcripts themselves, which hold each call's whole input and output.

    The `logged` firings supply prompts where a session has no transcript, or only the hook's text-free record of one.
    """
    firings = by_session(logged)
    for session in sorted(firings.keys() - sessions.keys()):
        yield from map(_from_log, firings[session])
    calls: dict[str, Call] = {}
    for session, timeline in sessions.items():
        in_log = _logged_prompts(timeline, firings.get(session, ()))
        for event in timeline.events:
            if isinstance(event, Prompt) and not event.text and event.id in in_log:
                yield _from_log(in_log[event.id])
            elif isinstance(event, Prompt) and not event.command:
                yield Occasion(prompt_payload(event.text, session), event.time, whole=bool(event.text))
            elif isinstance(event, Delivery) and event.status == "blocked" and event.unseen:
                yield Occasion(prompt_payload(event.unseen, session), event.time, whole=True)
            elif isinstance(event, Call):
                key = event.api_id.rpartition("/")[2]
                calls[key if key and key not in calls else event.id] = event
    for path in files:
        for tool_id, given, response in _whole_calls(path):
            if call := calls.pop(tool_id, None):
                yield from _before_and_after(call, given, response, whole=True)
    for call in calls.values():
        path_field = "file_path" if call.tool in ("Read", "Write", "Edit", "MultiEdit") else "path"
        given = {name: text for name, text in (("command", call.command), (path_field, call.path)) if text is not None}
        yield from _before_and_after(call, given, None, whole=False)


def _logged_prompts(timeline: Timeline, firings: Sequence[Firing]) -> dict[str, Firing]:
    """By the id of the prompt that each answered."""
    if not firings or all(event.text for event in timeline.events if isinstance(event, Prompt)):
        return {}
    anchors = Anchors(timeline)
    return {prompt.id: firing for firing in firings if (prompt := anchors.nearest_prompt(firing.time))}


def _from_log(firing: Firing) -> Occasion:
    return Occasion(prompt_payload(firing.prompt, firing.session), firing.time, whole=not firing.cut)


def _before_and_after(call: Call, given: object, response: object, *, whole: bool) -> Iterator[Occasion]:
    """The client runs no PostToolUse hook for a call that failed."""
    fields = {"session_id": call.session, "tool_name": call.tool, "tool_input": given, "tool_response": response}
    for event in (BEFORE_TOOL, AFTER_TOOL) if call.ok else (BEFORE_TOOL,):
        yield Occasion(Payload({"hook_event_name": event, **fields}), call.time, whole)


def _whole_calls(path: Path) -> Iterator[tuple[str, object, object]]:
    """Each answered call's id, input and response."""
    inputs: dict[str, object] = {}
    with path.open("rb") as file:
        for _, outer in RowDecoder(_TranscriptRow, frozenset()).read(Lines(file, str(path))):
            inner = outer.data.message if isinstance(outer.data, _Progress) else None
            row = inner if isinstance(inner, _TranscriptRow) else outer
            for block in row.message.content if row.message and isinstance(row.message.content, list) else ():
                if block.type == "tool_use":
                    inputs[block.id] = block.input
                elif block.tool_use_id in inputs:
                    # A subagent's rows hold only what the model was shown of the response.
                    yield block.tool_use_id, inputs.pop(block.tool_use_id), row.tool_use_result or block.content


EXAMPLE_CHARACTERS = 200


@dataclass(frozen=True)
class RuleMatch:
    session: str
    time: str
    tool: str
    text: str


@dataclass
class RuleBacktest:
    rule: str
    event: str
    action: str
    checked: int = 0
    """The prompts, or the calls of the rule's tools, for which it is known whether it would have fired."""
    fired: int = 0
    sessions: int = 0
    """Those in which it would have fired."""
    unknown: int = 0
    """Prompts or calls of which the text that the rule searches was not kept."""
    stopped: str | None = None
    """Why the pattern could not be searched for everywhere. Those places are among the unknown."""
    examples: list[RuleMatch] = field(default_factory=list)
    """Each a different text, and none from a sensitive session."""


@dataclass(frozen=True)
class Backtest:
    sessions: int
    own_project: bool
    """False where no session is of the hook's project, so that all were taken."""
    rules: list[RuleBacktest]
    without_transcript: int = 0
    """Sessions known only from the hook's own records, which leave out most tool calls."""


def backtest_study(state: State, project: HookProject, setting: HookSetting, examples: int) -> Backtest:
    population = state.population
    firings, sensitive = population.firings, population.sensitive
    own = _of_project(population.sessions, project)
    sessions = own or population.sessions
    private = {firing.session for firing in firings if firing.id in sensitive}
    logged = [firing for firing in firings if firing.session in sessions or firing.session not in population.sessions]
    is_private = _privacy(setting, sessions)
    past = occasions(sessions, logged=logged)
    rules = _backtest(setting, past, examples, lambda session: session in private or is_private(session))
    every = {*sessions, *(firing.session for firing in logged)}
    return Backtest(len(every), bool(own), rules, len(every) - sum(map(_has_text, sessions.values())))


def backtest_transcripts(given: Sequence[str], project: HookProject, setting: HookSetting, examples: int) -> Backtest:
    paths = find_transcripts(transcript_places(given))
    every = timelines(read_transcripts(paths))
    own = _of_project(every, project)
    sessions = own or every
    if not any(map(_has_text, sessions.values())):
        raise InputError(f"Found no session at {', '.join(given)}. Name the folder that holds the .jsonl files.")
    plain = [Path(path) for path in paths if path.endswith(".jsonl")]
    rules = _backtest(setting, occasions(sessions, plain), examples, _privacy(setting, sessions))
    return Backtest(len(sessions), bool(own), rules)


def _has_text(timeline: Timeline) -> bool:
    return any(isinstance(event, Prompt) and event.text for event in timeline.events)


def _of_project(sessions: Mapping[str, Timeline], project: HookProject) -> Mapping[str, Timeline]:
    """Those in the project's folder, or in one where its hook has run."""
    folders = {name: place.project for name, place in places(sessions).items()}
    earlier = {folder for name, folder in folders.items() if name in project.sessions}
    return {
        name: sessions[name]
        for name, folder in folders.items()
        if folder in earlier or is_within(folder, project.folder)
    }


def _privacy(setting: HookSetting, sessions: Mapping[str, Timeline]) -> Callable[[str], bool]:
    is_private_path = PrivatePaths(setting.config.private_paths, "hooks.toml, [privacy]")

    @cache
    def is_private(session: str) -> bool:
        if (timeline := sessions.get(session)) is None:
            return bool(setting.config.private_paths)
        marked = any(span.sensitive for span in timeline.spans)
        return marked or (bool(setting.config.private_paths) and touches(timeline, is_private_path))

    return is_private


def _backtest(
    setting: HookSetting, past: Iterable[Occasion], examples: int, is_private: Callable[[str], bool]
) -> list[RuleBacktest]:
    results = {test: RuleBacktest(test.rule.name, test.rule.event, test.rule.action) for test in setting.rules}
    fired_in: dict[RuleTest, set[str]] = {test: set() for test in results}
    for occasion in past:
        payload = occasion.payload
        if payload.event == PROMPT and setting.config.is_machine(payload.prompt):
            continue
        for test, result in results.items():
            if (text := _count(test, occasion, result)) is None:
                continue
            fired_in[test].add(payload.session)
            if len(result.examples) < examples and not is_private(payload.session):
                shown = _excerpt(test, text)
                if all(example.text != shown for example in result.examples):
                    result.examples.append(RuleMatch(payload.session, iso(occasion.time), payload.tool, shown))
    for test, result in results.items():
        result.sessions = len(fired_in[test])
    return list(results.values())


def _count(test: RuleTest, occasion: Occasion, result: RuleBacktest) -> str | None:
    """Count the occasion, and give the text on which the rule fired, if it did."""
    try:
        if not test.concerns(occasion.payload.event, occasion.payload.tool):
            return None
        text = test.matching_text(occasion.payload)
    except SlowPattern as error:
        result.stopped = result.stopped or str(error)
        result.unknown += 1
        return None
    if text is None and not occasion.shows_all_for(test.rule):
        result.unknown += 1
    else:
        result.checked += 1
        result.fired += text is not None
    return text


def _excerpt(test: RuleTest, text: str) -> str:
    """The first line in which the pattern is found, or else the start of the text."""
    # A pattern of its own, so that looking for an example spends none of the time that the counting is allowed.
    pattern = UserPattern(test.rule.pattern, f"Hook rule {test.rule.name}")
    with suppress(SlowPattern):
        text = next(filter(pattern.search, text.splitlines()), text)
    return " ".join(text.split())[:EXAMPLE_CHARACTERS]
