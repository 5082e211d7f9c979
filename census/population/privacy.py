"""The one decision on which rows are sensitive. Those go to no remote judge, and get no evidence frozen.

It is made when it is needed, from the rules as they then stand: the protocol's, and those of every hook that the study
is known to concern. A row on which some rule cannot be checked counts as sensitive.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from census.inputs.choices import ALL_PROJECTS, Choices, read_choices
from census.inputs.sources import Sources, hook_data, hook_log_today, is_hook_log
from census.population.relatives import reachable, relatives
from census.protocol.keys import PrivacyTable
from frozen.catalogue import SKILL_PREFIX, Described
from frozen.errors import InputError
from frozen.events import Call, Prompt
from frozen.firings import Evidence, Firing
from frozen.hook_data import CONFIG
from frozen.hook_folder import private_paths
from frozen.patterns import matcher
from frozen.private_paths import PrivatePaths
from joins.clients.registry import client_of
from joins.paths import normalise
from joins.reminders.projects import sessions_in
from joins.sessions.sensitive import touches
from joins.sessions.timelines import Timeline

BY_PROMPT = "the prompt matches privacy.prompts"
BY_SESSION = "the session matches privacy.sessions"
BY_NOTE = "a named note matches privacy.paths"
BY_PATH = "the session touched a path in [privacy]"
BY_RELATIVE = "the session is a fork of one that is withheld, or went on as one"
BY_OTHER_STUDY = "the study that it was taken from holds it to be sensitive"
OTHER_PROJECT = f"the session is not of the chosen --project (for every project: --project {ALL_PROJECTS})"
OTHER_CLIENT = "another client ran the session, so it is kept from this judge (to send it: census run --all-sessions)"
OLDER = "the session is older than those that were chosen (to go on: census run --older)"
NO_TRANSCRIPT = "privacy.paths cannot be checked without the session's transcript (freeze with --transcripts)"
OLD_TRANSCRIPT = "privacy.paths cannot be checked, as the session went on after its transcript (freeze --transcripts)"
UNREAD_CALLS = "privacy.paths cannot be checked, as some of the session's tool calls cannot be read"
CUT_PROMPT = "privacy.prompts cannot be checked on a prompt that the log cut short (freeze with --transcripts)"

_WORD = re.compile(r"[\w.~/\\-]+")
_LIKE_A_PATH = re.compile(r"[/\\]|\.\w")


class _Matchers(NamedTuple):
    prompt: Callable[[str], bool]
    path: PrivatePaths
    session: Callable[[str], bool]


@dataclass(frozen=True)
class PrivacyRules:
    table: PrivacyTable = field(default_factory=PrivacyTable)
    """The protocol's `[privacy]`, with every hook's `paths`, and the rules of catalogue studies that were taken in."""
    unreadable: str | None = None
    """Why some hook's rules are not known at all."""
    lost: str | None = None
    """Why some hook's rules are no longer known. The hook's own mark still decides a session that it saw end."""
    withheld: frozenset[str] = frozenset()
    """The ids of rows that another study held to be sensitive."""
    choices: Choices = field(default_factory=Choices)
    """The projects, the client and the sessions that the user last chose. The other rows are not sent."""
    unread: tuple[str, ...] = ()
    """The transcripts that the last freeze could not read."""

    @cached_property
    def _matchers(self) -> _Matchers:
        table = self.table
        path, session = PrivatePaths(table.paths, "privacy.paths"), matcher(table.sessions, "privacy.sessions")
        return _Matchers(matcher(table.prompts, "privacy.prompts"), path, session)

    @property
    def need_events(self) -> bool:
        return bool(self.table.paths or self.table.sessions or self.lost or self.choices != Choices())

    def is_private_text(self, text: str) -> bool:
        return self._matchers.prompt(text)

    def is_private_path(self, path: str) -> bool:
        """For a note's name, which may lack the folders above it. A skill is also matched by its usual path."""
        spellings = [normalise(path) + "/" * path.endswith("/")]
        if path.startswith(SKILL_PREFIX):
            spellings.append(f".claude/skills/{path.removeprefix(SKILL_PREFIX)}/SKILL.md")
        return any(self._matchers.path(f"/{spelling}") or self._matchers.path(spelling) for spelling in spellings)

    def is_private_entry(self, entry: Described) -> bool:
        """A note of a catalogue, or a written rule. It is private too if its text mentions a private path."""
        mentioned = filter(_LIKE_A_PATH.search, _WORD.findall(entry.about)) if self.table.paths else ()
        paths = (entry.name, *(word.rstrip(".") for word in mentioned))
        return any(map(self.is_private_path, paths)) or any(map(self.is_private_text, (entry.name, entry.about)))

    def of_session(self, session: str, timeline: Timeline | None) -> str | None:
        """Why all of a session is sensitive, if it is."""
        if self._matchers.session(session):
            return BY_SESSION
        if timeline and any(span.sensitive for span in timeline.spans):
            return BY_PATH
        if self.table.paths and timeline and touches(timeline, self._matchers.path):
            return BY_PATH
        if self.table.paths and timeline is None:
            return NO_TRANSCRIPT
        if (
            self.table.paths
            and timeline
            and (not _understood(timeline) or any(session in path for path in self.unread))
        ):
            return UNREAD_CALLS
        return self.unreadable or (None if timeline and timeline.ended else self.lost)

    def of_row(self, row: Firing) -> str | None:
        """Why a row is sensitive by itself. A catalogue's private notes are left out of it, and mark no row."""
        if row.id in self.withheld:
            return BY_OTHER_STUDY
        if self.table.prompts and self.is_private_text(row.prompt):
            return BY_PROMPT
        if self.table.paths and row.prompt_event is None and any(map(self.is_private_path, row.notes)):
            return BY_NOTE
        return CUT_PROMPT if self.table.prompts and row.cut else None

    def evidence_to_show(self, evidence: Evidence, row: Firing, timeline: Timeline | None) -> Evidence:
        """Without any text that matches `prompts`.

        The agent may repeat a sensitive prompt at any later time and in other words, so no later work is kept either.
        """
        events = (*timeline.inherited, *timeline.events) if timeline else ()
        prompts = (event for event in events if isinstance(event, Prompt))
        earlier = (one.text for one in takewhile(lambda one: one.time <= row.time or one.continues_turn, prompts))
        if self.is_private_text(evidence.work or "") or any(map(self._is_private_prompt, earlier)):
            evidence = structs.replace(evidence, work=None, reading=())
        return structs.replace(
            evidence,
            note_texts=tuple(None if self.is_private_text(text or "") else text for text in evidence.note_texts),
            loaded={name: text for name, text in evidence.loaded.items() if not self.is_private_text(text)},
        )

    @cached_property
    def _is_private_prompt(self) -> Callable[[str], bool]:
        return cache(self.is_private_text)

    def sensitive(self, rows: Iterable[Firing], sessions: Mapping[str, Timeline]) -> dict[str, str]:
        """The id of each sensitive row, with the reason. Without `need_events`, only marked sessions matter."""
        if self == PrivacyRules() and not any(s.sensitive for t in sessions.values() for s in t.spans):
            return {}
        own_reason = cache(lambda session: self.of_session(session, sessions.get(session)))
        by_relative = dict.fromkeys(self._related_to_sensitive(sessions, own_reason), BY_RELATIVE)
        reasons = ((row, self.of_row(row) or own_reason(row.session) or by_relative.get(row.session)) for row in rows)
        chosen = self._chosen_sessions(sessions)
        not_chosen = cache(lambda session: self._why_not_chosen(sessions.get(session), in_project=session in chosen))
        return {row.id: why for row, reason in reasons if (why := reason or not_chosen(row.session))}

    def _why_not_chosen(self, timeline: Timeline | None, *, in_project: bool) -> str | None:
        spans, choices = timeline.spans if timeline else [], self.choices
        if choices.projects and not in_project:
            return OTHER_PROJECT
        if choices.client and {client_of(one).id for span in spans for one in span.versions} != {choices.client}:
            return OTHER_CLIENT
        return OLDER if min((span.first for span in spans), default=0) < choices.since else None

    def _chosen_sessions(self, sessions: Mapping[str, Timeline]) -> set[str]:
        spans, chosen = {name: timeline.spans for name, timeline in sessions.items()}, set[str]()
        for project in self.choices.projects:
            with suppress(InputError):  # It has no session.
                chosen |= sessions_in(project, spans)
        return chosen

    def _related_to_sensitive(self, sessions: Mapping[str, Timeline], reason: Callable[[str], str | None]) -> set[str]:
        """The forks of a sensitive session, the sessions that went on as one, and theirs in turn."""
        dependents: dict[str, set[str]] = {}
        for name, related in relatives(sessions).items():
            originals = filter(None, (span.forked_from for span in sessions[name].spans))
            # A fork holds its original's history, so only the id is checked of an original that is not frozen.
            related.update(other for other in originals if other in sessions or self._matchers.session(other))
            for other in related - {name}:
                dependents.setdefault(other, set()).add(name)
        return reachable(filter(reason, dependents), dependents)


def _understood(timeline: Timeline) -> bool:
    unreadable = any(isinstance(event, Call) and event.unreadable for event in timeline.events)
    return not unreadable and all(span.understood for span in timeline.spans)


def rules_of(table: PrivacyTable, study: Path, sources: Sequence[Sources], worked_in: Iterable[str]) -> PrivacyRules:
    """Reads the hooks.toml beside each frozen log of a hook, above the study, and above each session's folder.

    Where a log's hooks.toml is gone, the rules that were frozen with that log stand in for it.
    """
    starts = [study.resolve(), *filter(Path.is_absolute, map(Path, worked_in))]
    folders = set(filter(None, map(hook_data, starts)))
    tables = [table, *{given.other_study: given.privacy for given in sources if given.other_study}.values()]
    paths, lost = [pattern for own in tables for pattern in own.paths], None
    # The last freeze of a log has its newest rules.
    latest = {log.first_line: (log, given) for given in sources for log in given.hook_logs}
    for log, given in latest.values():
        today = hook_log_today(log, given, study)
        if today and today.with_name(CONFIG).exists():
            folders.add(today.parent)
        elif log.private_paths is not None:
            paths += log.private_paths
        elif today and is_hook_log(today):
            lost = f"the hook's [privacy] cannot be checked, as {today.with_name(CONFIG)} is gone (restore it)"
    chosen = read_choices(study, sources)
    rules = PrivacyRules(
        table,
        lost=lost,
        withheld=frozenset(row for given in sources for row in given.withheld),
        choices=Choices(chosen.projects, client=chosen.client, since=chosen.since),
        unread=sources[-1].unread if sources else (),
    )
    for folder in sorted(folders):
        try:
            paths += private_paths(folder) or ()
        except InputError as error:
            rules = replace(rules, unreadable=f"the hook's [privacy] cannot be checked: {str(error).rstrip('.')}")
    prompts = tuple(dict.fromkeys(pattern for own in tables for pattern in own.prompts))
    return replace(rules, table=PrivacyTable(prompts, tuple(dict.fromkeys(paths)), table.sessions))
