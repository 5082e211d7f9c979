"""Labelling in the browser. The study is locked only for a moment at the start and at the end."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from census.population.state import State
from census.steps.labels import Labelling, Labels
from census.steps.next_commands import label_command, study_flag
from frozen.draws import read_draws
from frozen.errors import InputError
from frozen.passes import Definition
from frozen.store import Busy, Store
from judging.blind import BlindCatalogues
from judging.journal import GivenLabel
from judging.labelling import inbox
from judging.labelling.form import Given, Offer, form_for
from judging.labelling.server import Desk, listen, serve

UNNAMED = "person"


@dataclass(frozen=True)
class Access:
    """The two ways into a study."""

    reading: Callable[[], tuple[State, Store]]
    writing: Callable[[], AbstractContextManager[tuple[State, Store]]]
    """Holds the study's lock, and first takes in the answers of every page."""


def in_browser(
    access: Access,
    name: str | None,
    ready: Callable[[str], None],
    *,
    question: str,
    size: int | None,
    port: int,
    trial: bool,
) -> Labels:
    def prepare(state: State, store: Store) -> tuple[Labelling, Definition]:
        labelling = Labelling(state, store, question, size, trial=trial)
        labelling.hand_out()
        return labelling, labelling.rater(_unnamed(labelling) if name is None else name, "human")

    with listen(port) as listening:
        try:
            with access.writing() as opened:
                labelling, rater = prepare(*opened)
                inbox.check_free(labelling.store.root, rater)
                labelling.record_draws()
        except Busy:
            # A sample that is out already needs nothing written, so a rater need not wait for a long command.
            labelling, rater = prepare(*access.reading())
            if labelling.draws != read_draws(labelling.store):
                raise
        with inbox.opened(labelling.store.root, rater) as store_label:
            labelling.note_verdicts_shown()
            labels = labelling.labels_of(rater)
            serve(_desk(labelling, rater, labels, store_label, port), listening, ready)
    try:
        with access.writing():
            pass
    except Busy:
        labelling.state.listener.note(
            "Your answers are saved. The next command that writes to the study takes them in."
        )
    labelling.store.load()
    return labelling.progress(rater, labels)


def _unnamed(labelling: Labelling) -> str:
    """The first rater needs no name. Nothing tells whether a second one without a name is the same person."""
    if any(rater.judge.casefold() == UNNAMED for rater in labelling.known_raters()):
        raise InputError(
            f"Someone has labelled here without a name. If that was you, go on with --name {UNNAMED}. "
            "Otherwise give your own name with --name."
        )
    return UNNAMED


def _desk(
    labelling: Labelling,
    rater: Definition,
    labels: dict[str, GivenLabel],
    store_label: Callable[[GivenLabel], None],
    port: int,
) -> Desk:
    """`labels` is kept up to date with the rater's answers."""
    # Rows with an answer come first, so that what is left is one unbroken run, in its own random order.
    rows = sorted(labelling.rows, key=lambda item: item.id not in labels)
    catalogues = BlindCatalogues()
    offers = [Offer(item, labelling.question, catalogues) for item in rows]
    given = [
        offer.given(labels[item.id]) if item.id in labels else None for item, offer in zip(rows, offers, strict=True)
    ]

    def store(at: int, answer: Given) -> None:
        label = offers[at].label(answer)
        store_label(label)
        labels[label.id] = label

    resume = label_command(rater.judge, rater.question.name, trial=rater.trial, port=port) + study_flag(
        labelling.store.root
    )
    return Desk(rater.judge, form_for(rows, rater), given, store, lambda: labelling.worth(labels), resume, rater.trial)
