"""Whether the hooks are working, and what they have recorded."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from census.hooks import client_settings, watchdog
from census.hooks.client_settings import project_folders
from census.hooks.config import Config, load
from census.hooks.folder import ACTIVITY, HookData, file_name
from census.hooks.install import RECEIPT, project_at, settings_path
from census.hooks.matching import load_index, locate
from census.hooks.payload import EVENTS
from census.hooks.records import LogRow, read_log
from census.hooks.watchdog import CLEARED
from frozen.errors import InputError
from frozen.events import Prompt
from frozen.hook_data import FIRINGS
from joins.clients.scan import read_transcript

SLACK_SECONDS = 60
"""A prompt's time in the transcript and the hook's own differ a little."""


def unrecorded_sessions(hook_data: HookData, rows: Iterable[LogRow]) -> list[Path]:
    """The project's transcripts with a person's prompt later than the install and the hooks' last sign of them."""
    since = max(_changed(hook_data.path(name)) for name in (RECEIPT, CLEARED))
    if not since:
        return []
    logged: dict[str, float] = {}
    for row in rows:
        logged[row.session] = max(logged.get(row.session, 0), row.time.timestamp())
    unrecorded = []
    for folder in project_folders(Path(hook_data.project), with_subfolders=True):
        for path in sorted(folder.glob("*.jsonl")):
            name = file_name(path.stem)
            files = (hook_data.path(f"running/{name}"), hook_data.path(f"sessions/{name}.json"))
            last_sign = max(logged.get(path.stem, 0), *map(_changed, files))
            after = max(since, last_sign + SLACK_SECONDS)
            if _changed(str(path)) > after and _has_prompt_after(path, after, hook_data.project):
                unrecorded.append(path)
    return unrecorded


def _has_prompt_after(path: Path, after: float, project: str) -> bool:
    transcript = read_transcript(path)
    starts = [span.cwd for span in transcript.spans if span.main and span.cwd and span.session == path.stem]
    if not starts or project_at(Path(starts[0]).resolve()) != Path(project):
        return False
    start = max(after * 1000, transcript.copied_until)
    return any(isinstance(event, Prompt) and event.by_person and event.time > start for event in transcript.events)


def _changed(path: str) -> float:
    return os.path.getmtime(path) if os.path.exists(path) else 0


NEVER_FIRED = "has not fired yet; `census hook replay` tests it on past sessions"


class HookStatus(NamedTuple):
    lines: list[str]
    problems: list[str]
    firings: int


def status(hook_data: HookData) -> HookStatus:
    local = client_settings.read(settings_path(hook_data))
    problems = _settings_problems(hook_data, local)
    lines = [f"Hooks: {'not working' if problems else 'installed'} in {settings_path(hook_data)}"]
    if not problems and (python := client_settings.named_python_and_root(local)[0]) != sys.executable:
        lines.append(f"  They run in another environment, {python}. `census hook install` would move them to this one.")
    if not os.path.isdir(hook_data.root):
        return HookStatus(lines, problems or [f"{hook_data.root} is missing. Run `census hook install`."], 0)
    config = None
    try:
        config = load(hook_data)
        lines += [f"Arms: {', '.join(config.arms)}", *_index_lines(hook_data, config)]
    except InputError as error:
        problems.append(str(error))
    firings, activity = read_log(hook_data, FIRINGS), read_log(hook_data, ACTIVITY)
    for name, log in ((FIRINGS, firings), (ACTIVITY, activity)):
        if log.unreadable:
            problems.append(f"{log.unreadable} line(s) of {hook_data.path(name)} cannot be read, and are not counted.")
    sessions = watchdog.watched(hook_data)
    lines += _prompt_lines(firings.rows, activity.rows)
    still_open = sum(not session.over for session in sessions)
    lines.append(f"Sessions: {len(hook_data.names('sessions'))} recorded, {still_open} open")
    lines += _rule_lines(config, activity.rows)
    problems += watchdog.failures(hook_data) + watchdog.missing_records(sessions)
    if unrecorded := unrecorded_sessions(hook_data, [*firings.rows, *activity.rows]):
        problems.append(
            f"{len(unrecorded)} session(s) had prompts for which the hooks never ran, such as {unrecorded[-1]}. "
            f"Start the client afresh in {hook_data.project}, with its local settings and hooks allowed; if the "
            "Python environment has moved, run `census hook install` again."
        )
    return HookStatus(lines, problems, len(firings.rows))


def _settings_problems(hook_data: HookData, local: client_settings.ClientSettings) -> list[str]:
    path = settings_path(hook_data)
    if not any(client_settings.ours(local, event) for event in EVENTS):
        return ["The hooks are not installed. Run `census hook install`."]
    python, root = client_settings.named_python_and_root(local)
    if python and not os.path.isfile(python):
        return [f"The hooks name {python}, which is gone. Run `census hook install` again."]
    # After the project is moved, the hooks find their folder from where the client works.
    if not client_settings.is_current(local, root if root and not os.path.isdir(root) else hook_data.root, python):
        return ["The hooks were edited, or name another folder. Run `census hook install` again."]
    if "disableAllHooks" not in local:
        path = Path(path.parent, "settings.json")
        local = client_settings.read(path)
    return [f'{path} sets "disableAllHooks", so nothing is recorded.'] if local.get("disableAllHooks") else []


def _index_lines(hook_data: HookData, config: Config) -> list[str]:
    if not config.index:
        return ["Index: none, so no note is named. Set one with `census hook install --index PATH`."]
    notes = load_index(hook_data, config.index).notes
    places = ", ".join(locate(hook_data.project, source) for source in config.index)
    lines = [f"Index: {len(notes)} note(s) in {places}"]
    if missing := [note for note in notes if not os.path.isfile(note)]:
        lines.append(f"  {len(missing)} of them missing: {', '.join(missing[:5])}{', ...' if missing[5:] else ''}")
    return lines


def _prompt_lines(firings: list[LogRow], activity: list[LogRow]) -> list[str]:
    kinds = Counter(row.kind for row in activity)
    lines = [
        f"Prompts: {len(firings)} fired, {kinds['unmatched']} matched no note, {kinds['machine']} machine (skipped)"
    ]
    if firings:
        lines.append(f"Firings by arm: {_counts(Counter(row.arm for row in firings))}")
        lines.append(f"Last firing: {max(row.time for row in firings).astimezone().isoformat(' ', 'minutes')}")
    if kinds["gate"]:
        outcomes = Counter(row.outcome.replace("_", " ") for row in activity if row.kind == "gate")
        lines.append(f"Gate: {_counts(outcomes)}")
    if kinds["failure"]:
        lines.append(f"Hook failures, including those dismissed: {kinds['failure']}")
    return lines


def _rule_lines(config: Config | None, activity: list[LogRow]) -> list[str]:
    actions = {rule.name: rule.action for rule in config.rules} if config else {}
    sessions: dict[str, list[str]] = {name: [] for name in actions}
    for row in activity:
        if row.kind == "rule":
            sessions.setdefault(row.rule, []).append(row.session)
    return [
        f"Hook rule {name} ({actions.get(name, 'not in force')}): "
        + (f"fired {len(fired)} time(s) in {len(set(fired))} session(s)" if fired else NEVER_FIRED)
        for name, fired in sorted(sessions.items(), key=lambda item: (-len(item[1]), item[0]))
    ]


def _counts(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
