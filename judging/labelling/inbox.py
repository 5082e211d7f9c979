"""Where an open page stores its answers, so that it needs no lock on the study.

Each opening of a page has a file of its own, which only that page appends to. The next command that writes to the
study moves the answers into the rater's pass, and the ledger records how many it has taken. So a crash at any moment
loses no answer and takes none twice.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from frozen import times
from frozen.errors import InputError
from frozen.files import Journal, whole_lines, write_atomic
from frozen.passes import Definition
from frozen.records import decode, decode_lines, digest
from frozen.store import Store
from judging.journal import GivenLabel

if TYPE_CHECKING:
    from filelock import BaseFileLock

FOLDER = ".labelling"


def make_folder(study: Path) -> Path:
    """The folder hides itself from git, as the .gitignore of an older study does not name it."""
    if not (ignore := study / FOLDER / ".gitignore").exists():
        write_atomic(ignore, b"*\n")
    return ignore.parent


@dataclass(frozen=True)
class Inbox:
    name: str
    rater: Definition
    waiting: list[GivenLabel]
    """The answers that the rater's pass does not hold yet."""
    total: int

    @property
    def receipt(self) -> dict[str, object]:
        """The facts of the ledger entry that takes the waiting answers in."""
        return {"page": self.name, "page_answers": self.total}


def _paths(study: Path) -> list[Path]:
    """In the order in which their pages were opened."""
    return sorted((study / FOLDER).glob("*.jsonl"))


def read_inboxes(store: Store) -> Iterator[Inbox]:
    taken = {entry.facts["page"]: entry.facts["page_answers"] for entry in store.entries if "page" in entry.facts}
    for path in _paths(store.root):
        try:
            first, _, rest = whole_lines(path.read_bytes()).partition(b"\n")
        except FileNotFoundError:  # Another command has just taken it in.
            continue
        if first:
            answers = decode_lines(rest, GivenLabel, str(path))
            yield Inbox(
                path.stem, decode(first, Definition, str(path)), answers[taken.get(path.stem, 0) :], len(answers)
            )


def _lock(study: Path, key: str) -> "BaseFileLock":
    """Held for as long as a page is open. The system releases it when the process dies, however it dies."""
    from filelock import FileLock

    # Other commands take it for an instant, to see whether it is free.
    return FileLock(study / FOLDER / f"{key}.lock", timeout=0.2, thread_local=False)


def _key(rater: Definition) -> str:
    return digest((rater.judge.casefold(), rater.question.name, rater.trial), 12)


def _is_open(study: Path, key: str) -> bool:
    try:
        with _lock(study, key):
            return False
    except TimeoutError:
        return True


def of_ended_pages(study: Path) -> list[Path]:
    """The inboxes that can get no more answers."""
    return [path for path in _paths(study) if not _is_open(study, path.stem.rpartition("-")[2])]


def _taken(rater: Definition) -> InputError:
    return InputError(
        f"A labelling page is open under the name '{rater.judge}'. If it is yours, go on there or finish it first. "
        "Otherwise give your own name with --name."
    )


def check_free(study: Path, rater: Definition) -> None:
    """Refuse to take a rater's answers in two places at once, as each would hide what the other had saved."""
    if (study / FOLDER / f"{_key(rater)}.lock").exists() and _is_open(study, _key(rater)):
        raise _taken(rater)


@contextmanager
def opened(study: Path, rater: Definition) -> Iterator[Callable[[GivenLabel], None]]:
    """Yields the function that stores an answer, which is on disk when it returns. With no answer there is no file."""
    path = make_folder(study) / f"{times.now()}-{_key(rater)}.jsonl"
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock(study, _key(rater)))
        except TimeoutError:
            raise _taken(rater) from None
        journal: Journal | None = None

        def store(answer: GivenLabel) -> None:
            nonlocal journal
            if journal is None:
                begun = stack.enter_context(Journal(path))
                begun.append(rater)
                journal = begun
            journal.append(answer)

        yield store
