"""`census fix`: choose the one remedy that follows from a note's main fault, score it, and apply or undo it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from census.fixing import edits
from census.fixing.descriptions import Drafting, present_text, rewording
from census.fixing.edits import Edit
from census.fixing.enforcing import enforce
from census.fixing.journal import DiffShown, Drafted, FixJournal
from census.fixing.needs import NoteHistory, find_note, history_of, unknown_name
from census.fixing.remedy import Remedy
from census.fixing.repairs import repair
from census.fixing.reruns import Reruns, unscored
from census.fixing.triggers import trigger
from census.hooks import client_settings
from census.options import JudgeOptions
from census.population.state import State
from census.steps.report import report, stored_names
from frozen.errors import InputError, Stopped
from frozen.fixes import AppliedFix, read_fixes
from frozen.records import sha256
from frozen.store import Store
from reports.results import Results
from reports.sections.report import Contents


@dataclass(frozen=True)
class FixRequest:
    name: str | None
    description: str | None
    options: JudgeOptions
    dry_run: bool
    confirm: Callable[[Sequence[str]], bool]
    """Given the plan in sentences, before anything is sent or run."""


def propose(state: State, store: Store, request: FixRequest) -> Remedy:
    if not state.of_catalogue:
        raise InputError(
            "This study is of a hook's firings. To try other settings of that hook, use `census hook replay`. To mend "
            "a skill, a memory or a file, make a study of every prompt: census run --catalogue --study catalogue-study"
        )
    results, notes = report(state, store), state.population.catalogues.latest
    labels = stored_names(store.root).notes
    name = request.name or _first_to_fix(results, store)
    if (label := find_note(name, notes)) is None:
        if (rule := state.written_rules.find(name)) and request.description is None:
            return enforce(state, rule)
        raise unknown_name(name, notes)
    if notes[label].owner == "client":
        raise InputError(f"{label} comes with the client, so it is not yours to change.")
    history = history_of(state, notes[label])
    if request.description is not None:
        return _description(state, store, history, request)
    used = {labels[note.number] for note in results.reminders if note.kind != "rule" and (note.needed or note.loaded)}
    remedy = repair(history, used | set(state.population.catalogues.typed))
    # A trigger gives the text itself, so it does not matter to it that the listing had only a name.
    if remedy and not (remedy.facts["flaw"] == "name_only" and trigger(state, history)):
        return remedy
    if not history.turns:
        raise InputError(
            f"Nothing keeps {label} from the agent, and no judge has said when it was needed. Run: census run"
        )
    if not any(turn.missed for turn in history.turns):
        raise InputError(f"{label} was never missed, so there is nothing to mend.")
    return trigger(state, history) or _description(state, store, history, request)


def _standing(store: Store) -> list[AppliedFix]:
    return [fix for fix in read_fixes(store) if fix.undone is None]


def _first_to_fix(results: Results, store: Store) -> str:
    """The first under the report's "Fix first" that has had no fix yet."""
    fixed = {fix.name for fix in _standing(store)}
    for name in Contents(results, stored_names(store.root)).to_fix():
        if name not in fixed:
            return name
    raise InputError("The report lists nothing more to fix. To try one all the same, name it: census fix NAME")


def _description(state: State, store: Store, history: NoteHistory, request: FixRequest) -> Remedy:
    """A draft is kept until the text that it replaces changes, so `--apply` applies the very one that was scored."""
    journal, budget = FixJournal(store.root, history.note.label), request.options.budget()
    if "bad_front_matter" in history.note.flaws:
        raise InputError(f"The client cannot read its front matter. Mend that first: census fix {history.note.label}")
    if not history.turns:
        raise InputError(f"No judge has said when {history.note.label} was needed, so no wording can be scored.")
    old, wanted, drafting = present_text(history), request.description, None
    drafts = [line for line in journal.lines if isinstance(line, Drafted) and line.old == old]
    if wanted is None and drafts:
        wanted = drafts[-1].new
    # A draft that the user gives back as their own was shaped by its sessions all the same.
    shaped_by = {
        session for draft in drafts if draft.new.split() == (wanted or "").split() for session in draft.sessions
    }
    if wanted is None:
        drafting = Drafting(state, history, request.options)
        shaped_by = drafting.sessions
    text = None if wanted is None else rewording(history, wanted)
    reruns = Reruns(state, store.root, history, shaped_by)
    plan = [*([drafting.plan] if drafting else ()), *reruns.plan(text, journal, budget)]
    if request.dry_run:
        return replace(unscored(history, text), score=tuple(plan), facts={"runs": len(reruns.runs_left(text, journal))})
    if reruns.runs_left(text, journal) and not request.confirm(plan):
        raise Stopped("Nothing was sent or run. To go ahead without being asked, add --yes.")
    if drafting:
        draft = drafting.draft(budget)
        text = rewording(history, draft.new)
        journal.add(draft)
    assert text is not None
    reruns.run(text, journal, budget)
    return reruns.scored(text, journal)


def mark_shown(store: Store, remedy: Remedy) -> None:
    """So that a later `--apply` can tell that the file is no longer the one whose diff the user read."""
    journal = FixJournal(store.root, remedy.name)
    if remedy.edit and (shown := _shown(remedy.name, remedy.edit)) != _last_shown(journal):
        journal.add(shown)


def _shown(name: str, edit: Edit) -> DiffShown:
    return DiffShown(name, edit.path, sha256(edit.before or b""))


def _last_shown(journal: FixJournal) -> DiffShown | None:
    return next((line for line in reversed(journal.lines) if isinstance(line, DiffShown)), None)


def apply(store: Store, remedy: Remedy) -> None:
    if remedy.obstacle or not remedy.edit:
        raise InputError(remedy.obstacle)
    journal = FixJournal(store.root, remedy.name)
    shown, now = _last_shown(journal), _shown(remedy.name, remedy.edit)
    if shown and shown.path == now.path and shown != now:
        raise InputError(
            f"{now.path} has changed since you were shown the diff, so it is left as it is. See the diff again, "
            "without --apply, and then apply it."
        )
    edits.apply(store, remedy.name, remedy.kind, remedy.facts.get("project", ""), remedy.edit)
    journal.add(DiffShown(remedy.name, "", ""))  # That diff is used up.


def undo(store: Store, name: str | None) -> Remedy:
    """Take back the newest fix of that name, or the newest of all."""
    standing = _standing(store)
    meant = find_note(name, {fix.name for fix in standing}) if name else None
    if not (fixes := [fix for fix in standing if name is None or fix.name == meant]):
        others = f" Fixes stand for: {', '.join(sorted({fix.name for fix in standing}))}." if standing else ""
        raise InputError(f"There is no fix{f' of {name}' if name else ''} to undo.{others}")
    fix, without_it = fixes[-1], None
    if fix.kind == "trigger":  # The client itself writes to that file, whenever a permission is granted.
        settings = client_settings.read(Path(edits.applied_edit(store, fix).path))
        without_it = client_settings.render(client_settings.without_trigger(settings, fix.name))
    return Remedy(fix.name, fix.kind, "", "The fix is undone.", "none needed", edits.undo(store, fix, without_it))
