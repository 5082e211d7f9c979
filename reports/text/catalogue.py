"""A catalogue study in sentences: its answer, what to mend, and its methods."""

from collections import Counter
from collections.abc import Iterable, Iterator

from frozen.catalogue import CHARACTERS_PER_TOKEN, NOTE_KINDS, SKILL_PREFIX, NoteKind
from reports import wording as words
from reports.estimates import catalogue_ids as ids
from reports.estimates.ids import APPLIED_SEEN, APPLIED_UNSEEN
from reports.names import Names
from reports.results import Estimate, Results
from reports.results.catalogue import CatalogueNote, CatalogueResults
from reports.selection import Linked, Selection
from reports.text.answer_model import Answer, Fix
from reports.text.certainty import so_far, too_few

KINDS: dict[NoteKind, tuple[str, str]] = {
    "skill": ("skill", "skills"),
    "memory": ("memory entry", "memory entries"),
    "link": ("linked file", "linked files"),
}
PROMPT_ALONE = 'The judge has the prompt alone, so a prompt such as "yes, go on" needs nothing.'
SUPPLY_THEM = "Name them with --notes: a project's folder, an instruction file, a memory index or a folder of skills."

_RATES = {id: words.LABELS[id] for id in (ids.NEEDED, ids.NEEDED_SEEN, ids.LOADED_UNNEEDED, ids.NEEDED_NAMED)}
LABELS = {
    **_RATES,
    **{ids.of_kind(id, kind): f"{label} ({KINDS[kind][1]})" for id, label in _RATES.items() for kind in KINDS},
    ids.SEEN_UNTYPED: "Needed notes that the model saw, without typed skills",
    ids.SEEN_IF_NAMED: "Needed and named by the hook: seen",
    ids.SEEN_IF_UNNAMED: "Needed and not named: seen",
    APPLIED_SEEN: "A needed note was seen: applied",
    APPLIED_UNSEEN: "No needed note was seen: applied all the same",
    ids.NAMING_DIFFERENCE: "Seen when named, less seen when not",
}
_IF_MISSED: dict[NoteKind, str] = {
    "skill": "If the skill is yours, describe it in the words of the prompts that needed it. Or have a hook name it.",
    "memory": "Make its line in the index say when to read it, or have a hook name it.",
    "link": "Say in the instruction file exactly when to read it, or import it with @ so that it is always loaded.",
}
_IF_NAMED_AND_MISSED = "The hook names it already. Have the hook deliver its text, and not only its name."


def of_kind_counted(number: int, kind: NoteKind) -> str:
    return f"{number:,} {KINDS[kind][number != 1]}"


def notes_in(results: Results, window: str) -> list[CatalogueNote]:
    return [note for note in _catalogue(results).notes if note.window == window]


def never_needed(results: Results, window: str) -> list[CatalogueNote]:
    """The dearest first, by what each has cost over all the sessions that listed it."""
    unneeded = (note for note in notes_in(results, window) if not note.needed)
    return sorted(unneeded, key=lambda note: (-note.tokens * note.sessions, note.note))


def _catalogue(results: Results) -> CatalogueResults:
    assert results.catalogue is not None
    return results.catalogue


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _rate(estimate: Estimate) -> str:
    """A corrected rate's counts are those of the labels, and would not give its value."""
    source = "corrected by labels" if estimate.basis == "corrected" else f"{estimate.k:,} of {estimate.n:,}"
    return f"{words.whole_percent(estimate.value or 0)} ({source})"


def answer(results: Results, names: Names) -> Answer:
    window = results.setting.focus
    seen = results.best(ids.NEEDED_SEEN, window)
    return Answer(
        measured=(
            "For each prompt that a person typed: which notes it needed (skills, memory entries, linked files), and "
            f"whether the model saw their text by the end of that turn. {PROMPT_ALONE}"
        ),
        headline=_headline(results, window),
        estimate=seen if seen and seen.n else None,
        details=list(_details(results, window)),
        fixes=list(_fixes(notes_in(results, window), names)),
    )


def _headline(results: Results, window: str) -> str:
    catalogue = _catalogue(results)
    needed, judged = results.find(ids.NEEDED, window), results.find(ids.NEEDED_SEEN, window)
    if catalogue.without_notes == catalogue.prompts:
        return (
            "There is no answer yet: no skill, memory entry or linked file is known to have been in force at any of "
            f"the {words.count(catalogue.prompts, 'prompt')}. {SUPPLY_THEM}"
        )
    if needed is None or not needed.n:
        return "There is no answer yet: no prompt has been judged. Run: census judge"
    if not needed.k:
        prompts, best = words.count(needed.n, "judged prompt"), results.best(ids.NEEDED, window)
        if best and best.value:
            return f"The judge found no need in {prompts}, but the share that needed a note is {_rate(best)}."
        return f"None of the {prompts} needed a note."
    if judged is None or not judged.n:
        return f"{words.capitalised(_rate(needed))} of prompts needed a note. Whether the model saw it is not known."
    seen = results.best(ids.NEEDED_SEEN, window) or judged
    if too_few(seen):
        return f"{so_far(seen)}, a needed note was seen in {judged.k:,} of {words.count(judged.n, 'case')}."
    counts = "" if seen.basis == "corrected" else f" ({seen.k:,} of {seen.n:,})"
    share = words.whole_percent(seen.value or 0)
    return f"When a prompt needed a note, the model saw its text {share} of the time{counts}."


def _details(results: Results, window: str) -> Iterator[str]:
    def measured(id: str) -> Estimate | None:
        estimate = results.best(id, window)
        return estimate if estimate and estimate.n else None

    catalogue = _catalogue(results)
    by_kind = {kind: rate for kind in NOTE_KINDS if (rate := measured(ids.of_kind(ids.NEEDED_SEEN, kind)))}
    if len(by_kind) > 1:
        yield f"By kind: {', '.join(f'{KINDS[kind][1]} {_rate(rate)}' for kind, rate in by_kind.items())}."
    if by_kind and (needed := measured(ids.NEEDED)):
        yield f"Prompts that needed a note: {_rate(needed)}."
    if unneeded := measured(ids.LOADED_UNNEEDED):
        yield f"Loads of a note that the prompt alone did not need: {_rate(unneeded)}."
    if (seen := measured(APPLIED_SEEN)) and (unseen := measured(APPLIED_UNSEEN)):
        yield f"The work followed a needed note in {_rate(seen)} of turns that saw it, and {_rate(unseen)} of the rest."
    if recall := measured(ids.NEEDED_NAMED):
        yield f"Needed notes that the hook named: {_rate(recall)}."
    if (named := measured(ids.SEEN_IF_NAMED)) and (unnamed := measured(ids.SEEN_IF_UNNAMED)):
        yield (
            f"Of the needed notes that the hook named, the model saw {_rate(named)}; of the others, {_rate(unnamed)}. "
            "That is an association: the hook names the notes that are easiest to match."
        )
    if times := sum(skill.times for skill in catalogue.typed):
        yield f"A person typed a skill as a slash command {_times(times)}. Those prompts are in no rate."
    if any(note.seen_typed for note in notes_in(results, window)) and (untyped := measured(ids.SEEN_UNTYPED)):
        yield f"Leaving out the needs that a typed skill met, the model saw {_rate(untyped)}."
    if unused := never_needed(results, window):
        tokens = sum(note.tokens * note.sessions for note in unused) / catalogue.sessions[window]
        cost = f" Listing those costs about {words.count(round(tokens), 'token')} a session." * bool(round(tokens))
        yield f"Never needed: {len(unused):,} of {words.count(len(notes_in(results, window)), 'note')}.{cost}"


def _endings(name: str) -> list[str]:
    """From a file with its own folder up to the whole path."""
    parts = [name] if name.startswith(SKILL_PREFIX) else name.split("/")
    return ["/".join(parts[-count:]) for count in range(2, len(parts))] + [name]


def _fixes(notes: Iterable[CatalogueNote], names: Names) -> Iterator[Fix]:
    """Each missed note, under the shortest ending of its path that no other note has."""
    sharing = Counter(ending for name in names.notes for ending in _endings(name))
    for note in (note for note in notes if note.missed):
        name, seen = names.note(note.note), f"seen {_times(note.seen)}" if note.seen else "never seen"
        rows = Selection("relevant and not seen", note.window, note.note)
        yield Fix(
            next((ending for ending in _endings(name) if sharing[ending] == 1), name),
            Linked(f"needed {_times(note.seen + note.missed)}, {seen}", rows),
            _IF_NAMED_AND_MISSED if note.named > note.seen + note.unnamed else _IF_MISSED[note.kind],
        )


def methods(results: Results) -> list[str]:
    catalogue = _catalogue(results)
    sentences = [
        f"The rows were {words.count(catalogue.prompts, 'prompt')} that a person typed; slash commands were left out.",
        "A row's catalogue was what the agent had been told of at that prompt: its skills, the entries of its memory "
        "index, and the Markdown files that its instruction files pointed to.",
        "The judge was given each prompt with every name and description that its project's catalogue ever held, and "
        "was asked which notes the prompt needed. Code then set aside those that were not in force at that prompt.",
        "The judge was not told what had been loaded, or what a hook had named. It had the prompt alone, without the "
        'conversation, so a prompt such as "yes, go on" counts as needing nothing.',
        "A needed note counted as seen if its text was in front of the model by the end of the turn, whether it was "
        "loaded then or was still there from earlier.",
        "Rates of needed notes are over pairs of a prompt and a note, and their intervals allow for sessions.",
        f"The cost of a note's line was estimated at {CHARACTERS_PER_TOKEN} characters a token.",
    ]
    if catalogue.supplied:
        sentences.append(
            f"For up to {words.count(max(catalogue.supplied.values()), 'prompt')}, notes that the transcripts lacked "
            "were supplied from files as they stood on the day of the freeze; an instruction file that was in git "
            "was taken as it had been committed when each session began."
        )
    return sentences
