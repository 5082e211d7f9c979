"""The Python API: one method for each step. A command is one of these calls, plus printing.

A hint such as `census.Frozen` is looked up only when someone asks for it, so a step's libraries load only if it runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import census
from census.inputs.places import transcript_places
from census.inputs.requests import AnyPath, FreezeRequest, History, Named, for_freeze, for_run
from census.listener import Listener
from census.options import JudgeOptions
from census.population.state import State
from census.protocol.file import parse_protocol, record_protocol
from census.protocol.keys import PROTOCOL
from census.protocol.scaffold import (
    default_folder,
    keep_text_out_of_git,
    kept_private,
    refuse_stray_snapshots,
    scaffold,
)
from frozen.errors import InputError
from frozen.files import read_input
from frozen.ledger import LEDGER
from frozen.passes import RELEVANCE, Author
from frozen.snapshots import snapshots
from frozen.store import Store


@dataclass(frozen=True)
class Ran:
    """What `Study.run` did."""

    frozen: census.Frozen | None
    """None where there was nothing new to freeze."""
    judged: list[census.Judged]
    """Each pass that was due, the re-judge included."""
    results: census.Results
    """The report's results."""
    held: Sequence[census.Held] = ()
    """Each pass that was due, and that waits for `JudgeOptions.new_pass`."""
    stale: Sequence[str] = ()
    """A warning for each pass that was paid for while the report, which shows another, lacks its rows."""
    clients: Sequence[str] = ()
    """In a catalogue study, the ids of the clients that ran its sessions."""


def _several(given: AnyPath | Sequence[AnyPath] | None) -> Sequence[AnyPath]:
    return (given,) if isinstance(given, str | Path) else tuple(given or ())


class Study:
    """A study's folder. Each call reads the folder afresh, and a finished step is never done twice."""

    def __init__(self, path: AnyPath | None = None, listener: Listener | None = None) -> None:
        """By default the working folder, where that holds study.toml, and otherwise ./census-study."""
        self.path = default_folder() if path is None else Path(path).expanduser()
        self.listener = listener or Listener()

    def _open(self) -> tuple[State, Store]:
        protocol = self.path / PROTOCOL
        if not protocol.exists():
            if (self.path / LEDGER).exists():
                raise InputError(f"{protocol} is missing. Restore it; the ledger holds what it last said.")
            raise InputError(
                f"There is no study at {self.path}. Name one with --study, or start one: "
                "census run --transcripts claude"
            )
        store = Store(self.path)
        refuse_stray_snapshots(store)
        return State(store, parse_protocol(read_input(protocol, "protocol"), str(protocol)), self.listener), store

    def state(self) -> State:
        """The study as it stands, to read from. It is for the commands, and is no part of the promised API."""
        return self._open()[0]

    @contextmanager
    def _writing(self, *, create: bool = False) -> Iterator[tuple[State, Store]]:
        if create and not (self.path / LEDGER).exists():
            scaffold(self.path)
        state, store = self._open()
        with store.writing(), kept_private(self.path):
            if not create:
                state.reported()  # A protocol that names a missing snapshot or pass is refused before it is recorded.
                _ = state.population
            if not state.protocol_recorded:
                record_protocol(store, state.protocol)
            if store.growing and not create:
                from census.steps.judge import recover

                recover(state, store)
            if not create and (self.path / ".labelling").exists():
                from census.steps.labels import take_in

                take_in(state, store)
            yield state, store
            keep_text_out_of_git(self.path)

    def init(self) -> bool:
        """Write a commented study.toml. False where there is one already, which is left as it is."""
        new = not (self.path / PROTOCOL).exists()
        scaffold(self.path)
        return new

    def freeze(
        self,
        logs: AnyPath | Sequence[AnyPath] = (),
        transcripts: AnyPath | Sequence[AnyPath] = (),
        *,
        name: str | None = None,
        skip_bad: bool = False,
        evidence: bool | None = None,
        catalogue: bool = False,
        notes: AnyPath | Sequence[AnyPath] = (),
        project: AnyPath | Sequence[AnyPath] | None = None,
        hook: bool = False,
    ) -> census.Frozen:
        """Store a snapshot. A log may also be another study's folder, whose snapshots are then taken in.

        With no log, the rows are what the installed hook recorded, or else a hook's firings as the transcripts show
        them, or else the human prompts. With no source at all, the study's own sources are taken again.
        `evidence`, `notes` and `project` stay as they were last given, until `False`, "none" or "all" takes them back.
        """
        named = Named(
            _several(logs),
            _several(transcripts),
            name,
            skip_bad,
            evidence,
            catalogue,
            _several(notes),
            _several(project),
            hook,
        )
        return self._freeze(for_freeze(named, self._history(), self.listener))

    def catch_up(self, named: Named) -> census.Frozen | None:
        """The freeze with which `run` starts, if one is due. It is for the commands, and is no part of the API."""
        request = for_run(named, self._history(), self.listener)
        return self._freeze(request) if request else None

    def _freeze(self, request: FreezeRequest) -> census.Frozen:
        from census.steps.freeze_studies import take

        with self._writing(create=True) as (state, store):
            return take(state, store, request)

    def _history(self) -> History:
        if not (self.path / LEDGER).exists():
            return History(self.path)
        state = self.state()
        return History(self.path, snapshots(state.files), state.protocol.exclude, state.protocol.log.groups)

    def judge(self, options: JudgeOptions = JudgeOptions(), *, question: str = RELEVANCE) -> census.Judged:
        """Judge every row that has no verdict yet."""
        from census.steps.judge import one_pass

        with self._writing() as (state, store):
            return one_pass(state, store, options, question)

    def rejudge(self, options: JudgeOptions = JudgeOptions(), *, question: str = RELEVANCE) -> census.Judged:
        """Judge the seeded sample again, by default with the reported pass's own judge."""
        from census.steps.judge import the_sample

        with self._writing() as (state, store):
            return the_sample(state, store, options, question).run(options.budget())

    def dry_run(
        self, options: JudgeOptions = JudgeOptions(), *, question: str = RELEVANCE, rejudge: bool = False
    ) -> census.DryRun:
        """What `judge` or `rejudge` would send. Nothing is sent, and nothing is written."""
        from census.steps.judge import every_row, the_sample

        return (the_sample if rejudge else every_row)(*self._open(), options, question, writing=False).dry_run()

    def join(self) -> census.Joined:
        """Find in the frozen transcripts what became of each row."""
        from census.steps.join import join

        with self._writing() as (state, store):
            return join(state, store)

    def report(self) -> census.Results:
        """Write reports/, joining first if the outcomes are missing or stale."""
        from census.steps.report import report

        with self._writing() as (state, store):
            return report(state, store)

    def run(
        self,
        logs: AnyPath | Sequence[AnyPath] = (),
        transcripts: AnyPath | Sequence[AnyPath] = (),
        options: JudgeOptions = JudgeOptions(),
        *,
        name: str | None = None,
        skip_bad: bool = False,
        evidence: bool | None = None,
        catalogue: bool = False,
        notes: AnyPath | Sequence[AnyPath] = (),
        project: AnyPath | Sequence[AnyPath] | None = None,
        hook: bool = False,
        on_frozen: Callable[[census.Frozen], None] = lambda frozen: None,
    ) -> Ran:
        """Freeze, judge, re-judge, join and report: whatever is missing. One budget covers all its passes."""
        named = Named(
            _several(logs),
            _several(transcripts),
            name,
            skip_bad,
            evidence,
            catalogue,
            _several(notes),
            _several(project),
            hook,
        )
        if frozen := self.catch_up(named):
            on_frozen(frozen)
        return self.finish(frozen, options)

    def finish(
        self, frozen: census.Frozen | None, options: JudgeOptions, first: Callable[[State], None] = lambda state: None
    ) -> Ran:
        """What `run` does after its freeze. It is for the commands, and is no part of the API.

        `first` can look at the study before anything is judged, without reading it a second time.
        """
        from census.steps.judge import every_pass
        from census.steps.report import report

        with self._writing() as (state, store):
            first(state)
            passes = every_pass(state, store, options)
            clients = state.population.catalogues.clients.values() if state.of_catalogue else ()
            ids = sorted({client.id for client in clients})
            return Ran(frozen, passes.judged, report(state, store), passes.held, passes.stale, ids)

    def fix(
        self,
        name: str | None = None,
        options: JudgeOptions = JudgeOptions(),
        *,
        description: str | None = None,
        dry_run: bool = False,
        confirm: Callable[[Sequence[str]], bool] = lambda plan: False,
    ) -> census.Remedy:
        """Draft and score a remedy for a skill, memory, file or rule; by default for the first thing to fix.

        No file of the user's changes. Nothing is sent or run unless `confirm`, which is given the plan, returns True.
        """
        from census.fixing.fix import FixRequest, propose

        with self._writing() as (state, store):
            return propose(state, store, FixRequest(name, description, options, dry_run, confirm))

    def mark_shown(self, remedy: census.Remedy) -> None:
        """Remember which file the user saw a diff of. It is for the commands, and is no part of the API."""
        from census.fixing.fix import mark_shown

        with self._writing() as (_, store):
            mark_shown(store, remedy)

    def apply_fix(self, remedy: census.Remedy) -> None:
        """Make the change that the remedy's diff shows, and record it in the ledger."""
        from census.fixing.fix import apply

        with self._writing() as (_, store):
            apply(store, remedy)

    def undo_fix(self, name: str | None = None) -> census.Remedy:
        """Take back the newest fix of that name, or the newest of all."""
        from census.fixing.fix import undo

        with self._writing() as (_, store):
            return undo(store, name)

    def awaits_freeze(self) -> bool:
        """Whether `run` with no sources would freeze: nothing is frozen yet, or the study's sources have changed."""
        history = self._history()
        return not history.snapshots or for_run(Named(), history, self.listener) is not None

    def label(
        self,
        name: str | None,
        ready: Callable[[str], None],
        *,
        question: str = RELEVANCE,
        sample: int | None = None,
        port: int = 0,
        trial: bool = False,
    ) -> census.Labels:
        """Serve a person's pass on loopback until they finish. `ready` is called with the page's address.

        Other raters and other commands can work meanwhile. With `trial`, the rows are those for `Study.trial`.
        """
        from census.steps.label_page import Access, in_browser

        access = Access(self._open, self._writing)
        return in_browser(access, name, ready, question=question, size=sample, port=port, trial=trial)

    def export_labels(
        self, out: AnyPath | None = None, *, question: str = RELEVANCE, sample: int | None = None, trial: bool = False
    ) -> bytes:
        """The blind sample as a sheet: xlsx where `out` ends so, and otherwise CSV."""
        from census.steps.label_sheets import export_sheet
        from census.steps.labels import Labelling

        with self._writing() as (state, store):
            labelling = Labelling(state, store, question, sample, trial=trial)
            return export_sheet(labelling, None if out is None else Path(out))

    def import_labels(
        self, file: AnyPath, *, by: Author, name: str, question: str = RELEVANCE, trial: bool = False
    ) -> census.Labels:
        """Read a filled sheet, or a whole pass that was made elsewhere. A bad file imports nothing."""
        from census.steps.label_sheets import import_sheet
        from census.steps.labels import Labelling

        data = read_input(Path(file), "label file")
        with self._writing() as (state, store):
            return import_sheet(Labelling(state, store, question, trial=trial), data, str(file), name, by)

    def trial(self, compared: census.TrialOptions, options: JudgeOptions = JudgeOptions()) -> census.Tried:
        """Compare wordings or judges with a person's labels on the trial's own rows. It makes no pass."""
        from census.steps.trial import Trial

        with self._writing() as (state, store):
            return Trial(state, store, compared, options).run()

    def trial_dry_run(self, compared: census.TrialOptions, options: JudgeOptions = JudgeOptions()) -> census.TrialPlan:
        """What `trial` would send. Nothing is sent, and nothing is written."""
        from census.steps.trial import Trial

        return Trial(*self._open(), compared, options).dry_run()

    def agree(self, a: AnyPath, b: AnyPath) -> census.Compared:
        """Between two passes, by name; or between two label files, which needs no study."""
        from census.steps.agree import of_files, of_passes

        if Path(a).is_file() or Path(b).is_file() or not (self.path / PROTOCOL).exists():
            return of_files(Path(a), Path(b), self.listener)
        return of_passes(self.state(), str(a), str(b))

    def export(
        self, where: str = "", *, note: str | None = None, window: str | None = None, rule: str | None = None
    ) -> list[census.Exported]:
        """Each row with its prompt, verdict and outcome, or only those that meet the condition `where`."""
        return list(self.rows(where, note=note, window=window, rule=rule))

    def rows(
        self, where: str = "", *, note: str | None = None, window: str | None = None, rule: str | None = None
    ) -> Iterator[census.Exported]:
        """The rows of `export`, one at a time."""
        from census.steps.export import rows

        return rows(self.state(), where, note=note, window=window, rule=rule)

    def to_polars(
        self, where: str = "", *, note: str | None = None, window: str | None = None, rule: str | None = None
    ) -> census.DataFrame:
        """The rows of `export`, as a polars frame."""
        from census.steps.export_formats import frame

        return frame(self.rows(where, note=note, window=window, rule=rule))

    def plan(self, effect: float = 0.1, *, arms: int = 2, undecided: float | None = None) -> census.ExperimentPlan:
        """The sessions and weeks that an experiment needs to find `effect`, going by this study."""
        from census.steps.report import plan

        with self._writing() as (state, store):
            return plan(state, store, effect, arms, undecided)

    def catalogue(self) -> list[census.ProjectCatalogue]:
        """The prompts and notes of each project in a catalogue study."""
        from census.steps.listings import projects

        return projects(self.state())

    def written_rules(self, *, descriptions: bool = False) -> list[census.ListedRule]:
        """Every rule that the instruction files of a catalogue study held at any time.

        With `descriptions`, the passages that a judge has found to ask for nothing, in place of the rules.
        """
        from census.steps.listings import listed

        return listed(self.state(), descriptions=descriptions)

    def status(self, transcripts: AnyPath | Sequence[AnyPath] = ()) -> census.Status:
        """What is done, what it cost, and what is next. With `transcripts`, also what they hold that is not frozen."""
        from census.steps.status import status

        return status(self.state(), transcript_places(_several(transcripts)))

    def verify(self, head: str | None = None, *, fresh: AnyPath | None = None) -> census.Verification:
        """Recheck this study, or the bundle at this path, and list every difference.

        If the checks pass, tables, figures and a page by today's methods are written to the new folder `fresh`.
        """
        from census.verifying.verify import verify

        return verify(self.path, head, self.listener, None if fresh is None else Path(fresh))

    def bundle(self, out: AnyPath, *, with_text: bool = False) -> str:
        """Pack the study for publication, reporting first if need be. Returns the archive's SHA-256."""
        from census.steps.bundle import bundle

        with self._writing() as (state, store):
            return bundle(state, store, Path(out), with_text=with_text)
