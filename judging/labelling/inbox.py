"""Where an open page stores its answers, so that it needs no lock on the study.

Each opening of a page has a file of its own, which only that page appends to. The next command that writes to the
study moves the answers into the rater's pass, and the ledger records how many it has taken. So a crash at any moment
loses no answer and takes none twice.
"""

import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import filelock

from frozen import times
from frozen.errors import InputError
from frozen.files import Journal, whole_lines, write_atomic
from frozen.passes import Definition
from frozen.records import decode, decode_lines, digest
from frozen.store import Store
from judging.engine.exchanges import Labelled

FOLDER = ".labelling"


def make_folder(study: Path) -> Path:
    """The folder hides itself from git, as the .gitignore of an older study does not name it."""
    if not (ignore := study / FOLDER / ".gitignore").exists():
        write_atomic(ignore, b"*\n")
    return ignore.parent


@dataclass(frozen=True)
class Inbox:
    path: Path
    rater: Definition
    waiting: list[Labelled]
    """The answers that the rater's pass does not hold yet."""
    total: int
    open: bool
    """Its page is running, and may add more."""

    @property
    def receipt(self) -> dict[str, object]:
        """The facts of the ledger entry that takes the waiting answers in."""
        return {"page": self.path.stem, "page_answers": self.total}


def read_inboxes(store: Store) -> Iterator[Inbox]:
    """In the order in which their pages were opened."""
    taken = {entry.facts["page"]: entry.facts["page_answers"] for entry in store.entries if "page" in entry.facts}
    for path in sorted((store.root / FOLDER).glob("*.jsonl")):
        # Asked before the file is read: a page that has ended by then can add nothing more.
        running = _is_held(path.with_suffix(".lock"))
        try:
            first, _, rest = whole_lines(path.read_bytes()).partition(b"\n")
        except FileNotFoundError:
            continue
        if first:
            answers = decode_lines(rest, Labelled, str(path))
            waiting = answers[taken.get(path.stem, 0) :]
            yield Inbox(path, decode(first, Definition, str(path)), waiting, len(answers), running)


def discard(inbox: Inbox) -> None:
    inbox.path.unlink()
    inbox.path.with_suffix(".lock").unlink(missing_ok=True)


def _is_held(path: Path) -> bool:
    try:
        with filelock.FileLock(path, blocking=False, thread_local=False):
            return False
    except filelock.Timeout:
        return True


@contextmanager
def reserved(study: Path, rater: Definition) -> Iterator[None]:
    """Be the only one who takes this rater's answers to this question. The system frees the name in a crash."""
    key = digest((rater.judge.casefold(), rater.question.name, rater.trial), 16)
    lock = filelock.FileLock(make_folder(study) / f"rater-{key}.lock", blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"A labelling page is open under the name '{rater.judge}'. If it is yours, go on there or finish it first. "
            "Otherwise give your own name with --name."
        ) from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def opened(study: Path, rater: Definition) -> Iterator[Callable[[Labelled], None]]:
    """Yields the function that stores an answer, which is on disk when it returns. With no answer there is no file."""
    path = make_folder(study) / f"{times.now()}-{secrets.token_hex(4)}.jsonl"
    with ExitStack() as stack:
        journal: Journal | None = None

        def store(answer: Labelled) -> None:
            nonlocal journal
            if journal is None:
                begun = stack.enter_context(Journal(path))
                begun.append(rater)
                journal = begun
            journal.append(answer)

        stack.callback(path.with_suffix(".lock").unlink, missing_ok=True)
        stack.enter_context(filelock.FileLock(path.with_suffix(".lock"), thread_local=False))
        yield store
