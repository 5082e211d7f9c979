"""What a freeze is to take: the sources that were named, the hook's data here, or the study's own sources again."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from census.inputs.choices import ALL_PROJECTS, NO_NOTES, Choices, read_choices
from census.inputs.places import transcript_places
from census.inputs.sources import (
    OPENS,
    STANDARD_INPUT,
    LogSource,
    Sources,
    changed_at,
    hook_data,
    hook_log_here,
    hook_log_today,
    kept_opens,
    last_freeze,
    moved,
    read_sources,
    sources_of,
)
from census.listener import Listener
from frozen.errors import InputError
from frozen.hook_data import FIRINGS
from frozen.ledger import LEDGER
from frozen.records import sha256
from frozen.snapshots import Snapshot
from joins.clients.scan import Stamp, find_transcripts

AnyPath = str | Path


@dataclass(frozen=True)
class Named:
    """The arguments of `freeze` or `run`, as they were given."""

    logs: Sequence[AnyPath] = ()
    """Logs, or other studies' folders."""
    transcripts: Sequence[AnyPath] = ()
    name: str | None = None
    skip_bad: bool = False
    evidence: bool | None = None
    catalogue: bool = False
    notes: Sequence[AnyPath] = ()
    project: Sequence[AnyPath] = ()
    hook: bool = False


@dataclass(frozen=True)
class FreezeRequest:
    logs: Sequence[LogSource] = ()
    places: Sequence[Path] = ()
    studies: Sequence[Path] = ()
    choices: Choices = field(default_factory=Choices)
    new_notes: Sequence[str] = ()
    """Those of the chosen notes that this command named."""
    name: str | None = None
    skip_bad: bool = False
    catalogue: bool = False
    hook: bool = False
    """The rows are a hook's firings, however few the transcripts show."""
    may_rebuild: bool = True
    """False where the study has a log that is gone, for which firings from the transcripts must not stand in."""
    repeated: bool = False
    """These are the study's own sources. A project may have no session left, and a faulty source stops no other."""
    for_run: bool = False
    """`run` reports even on transcripts that show neither a hook nor a catalogue, which `freeze` refuses."""


@dataclass(frozen=True)
class History:
    """A study's snapshots, for the sources that they were frozen from."""

    root: Path
    snapshots: Sequence[Snapshot] = ()
    excluded: Sequence[str] = ()
    groups: tuple[str, ...] = ()
    """The log's columns that the protocol names today."""

    @property
    def included(self) -> list[Snapshot]:
        return [snapshot for snapshot in self.snapshots if snapshot.name not in self.excluded]

    def sources(self) -> list[Sources]:
        """Oldest first. Those of an excluded snapshot are not taken again."""
        last = last_freeze(self.root, self.snapshots)
        latest = [last.sources] if last.sources and last.snapshot not in self.excluded else []
        return [*map(sources_of, self.included), *latest]


def for_freeze(named: Named, history: History, listener: Listener) -> FreezeRequest:
    """With no log, it adds what the hook recorded here. With no source at all, the study's own come again too."""
    has_own = not named.logs and not named.transcripts and bool(history.included)
    needed = not named.transcripts and not has_own
    hook_log = None if named.logs else hook_log_here(Path.cwd(), needed=needed)
    if hook_log:
        listener.note(f"Reading what the hook recorded in {hook_log.parent}.")
    request = _as_named(replace(named, logs=[hook_log]) if hook_log else named, history, listener)
    if has_own:
        request = _with_own_sources(request, history, listener)
    if not (request.logs or request.places or request.studies):
        raise InputError(
            "There is nothing to freeze. Name your transcripts: census run --transcripts claude. "
            "If a hook logs its firings, name its log too; to start such a log: census hook install"
        )
    return request


def for_run(named: Named, history: History, listener: Listener) -> FreezeRequest | None:
    """With no source named, the study's own sources and flags; or None, where nothing in them has changed."""
    if named.logs or named.transcripts or not history.snapshots:
        return replace(for_freeze(named, history, listener), for_run=True)
    request = _with_own_sources(_as_named(named, history, listener), history, listener)
    data = hook_data(Path.cwd())
    if data and not any(log.path == (data / FIRINGS).resolve() for log in request.logs) and (data / FIRINGS).exists():
        listener.note(f"The hook's log in {data} is not among this study's sources. To add it, run once: census freeze")
    if not (request.logs or request.places or request.studies):
        return None
    return request if named != Named(named.logs, named.transcripts, named.name) or _changed(request, history) else None


def transcript_files(places: Sequence[Path], study: Path) -> list[str]:
    """Less the study's own files, which lie in the same folder under `--transcripts .`."""
    root = study.resolve()
    folders = (f"{root / name}{os.sep}" for name in ("frozen", "judging", "joins", "reports"))
    own = (*folders, f"{root}{os.sep}.", str(root / LEDGER))
    return [path for path in find_transcripts(places) if not path.startswith(own)]


def _as_named(named: Named, history: History, listener: Listener) -> FreezeRequest:
    studies = [path for log in named.logs if ((path := Path(log).expanduser()) / LEDGER).is_file()]
    logs = read_sources([log for log in named.logs if Path(log).expanduser() not in studies])
    if studies and not (logs or named.transcripts) and (named.notes or named.project or named.evidence):
        raise InputError(
            "Another study's snapshots are taken as they are. Leave out --notes, --project and --evidence."
        )
    if named.hook and (named.catalogue or named.notes):
        raise InputError("--hook makes a hook's firings the rows, and --catalogue and --notes the prompts. Give one.")
    before = read_choices(history.root, history.sources())
    choices = before.changed(named.project, named.evidence, named.notes)
    if choices.projects and (choices.projects != before.projects or not named.project):
        listener.note(
            f"Only the sessions of {', '.join(choices.projects)} are frozen and judged. "
            f"For every project, add: --project {ALL_PROJECTS}"
        )
    return FreezeRequest(
        logs,
        _distinct([*transcript_places(named.transcripts), *kept_opens(logs)]),
        _distinct(studies),
        choices,
        Choices().changed((), None, named.notes).notes,
        named.name,
        named.skip_bad,
        named.catalogue or any(path != NO_NOTES for path in named.notes),
        named.hook,
    )


def _distinct(paths: Iterable[Path]) -> list[Path]:
    return list({path.resolve(): path for path in paths}.values())


def _with_own_sources(request: FreezeRequest, history: History, listener: Listener) -> FreezeRequest:
    """The last freeze's sources, every earlier folder of transcripts, and each earlier log that has changed.

    An earlier log that has not changed is left alone, since it may have been read under other settings.
    """
    every, root = history.sources(), history.root
    own = [sources for sources in every if sources.other_study is None]
    studies = [moved(sources.other_study, sources.study, root) for sources in every if sources.other_study]
    request = replace(request, studies=_present(studies, studies, listener), repeated=True)
    if not own:
        return request
    last = own[-1]
    # Before choices were kept, a freeze without --project did not mean every project of the folders named earlier.
    alike = [sources for sources in own if last.projects or not sources.projects]
    current, frozen = _log_paths([last], root), _log_hashes(history)
    present = _present(_log_paths(alike, root), current, listener)
    logs = [log for log in read_sources(present) if log.path in current or sha256(log.data) not in frozen]
    logs = list({log.path and log.path.resolve(): log for log in (*logs, *request.logs)}.values())
    places = [moved(place, sources.study, root) for sources in alike for place in sources.places]
    opens = {str(Path(log.path).with_name(OPENS)) for log in last.hook_logs if log.path}
    places = _present(places, [moved(place, last.study, root) for place in last.places if place not in opens], listener)
    return replace(
        request,
        logs=logs,
        places=_distinct([*places, *kept_opens(logs)]),
        skip_bad=request.skip_bad or last.skip_bad,
        may_rebuild=not any(sources.logs for sources in own),
    )


def _log_paths(every: Sequence[Sources], root: Path) -> list[Path]:
    paths: list[Path] = []
    for sources in every:
        hooks = {log.path: hook_log_today(log, sources, root) for log in sources.hook_logs if log.path}
        paths += [hooks.get(log) or moved(log, sources.study, root) for log in sources.logs if log != STANDARD_INPUT]
    return paths


def _present(paths: Iterable[Path], expected: Iterable[Path], listener: Listener) -> list[Path]:
    """Those that exist. A pipe that was named once, as by `<(...)`, is neither a file nor a folder."""
    for path in _distinct(expected):
        if not path.exists():
            listener.note(
                f"Warning: {path} is gone, so nothing new comes from it. If it has moved, name it once: "
                "census run LOG --transcripts PATH"
            )
    return [path for path in _distinct(paths) if path.is_file() or path.is_dir()]


def _log_hashes(history: History) -> set[str]:
    return {content for snapshot in history.included for _, content in snapshot.log_files()}


def _changed(request: FreezeRequest, history: History) -> bool:
    """Whether a freeze could find anything new. No transcript is opened."""
    if request.studies:
        return True
    if not _log_hashes(history).issuperset(sha256(log.data) for log in request.logs):
        return True
    last = last_freeze(history.root, history.snapshots)
    if request.logs and (last.sources or sources_of(history.snapshots[-1])).settings.groups != history.groups:
        return True
    if any(changed_at(path) != then for path, then in last.watched.items()):
        return True
    read = last.files
    files = transcript_files(request.places, history.root)
    try:
        return any(path not in read or read[path].stamp != Stamp.of(path) for path in files)
    except OSError:
        return True
