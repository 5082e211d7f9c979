"""One report from several bundles. It needs no study, and no private text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from census.listener import Listener
from census.steps.own_files import make_room, own_version
from census.verifying.verify import verified_dataset
from frozen.dataset import Dataset
from frozen.errors import InputError
from frozen.files import write_atomic
from frozen.ledger import head
from frozen.plain import printable
from reports.estimates.pooling import pooled
from reports.files import public_files
from reports.notebook import shown
from reports.results import Results

KEY = "bundles.txt"
"""Says which file each bundle's number stands for. It is the one file of the report that names them."""


@dataclass(frozen=True)
class Pool:
    """What `pool` wrote."""

    results: Results
    """The pooled results. `results.pool` has each bundle, and `results.breakdowns` each one's rates."""
    bundles: list[Path]
    """The files that were pooled, in the order of `results.pool`."""
    left_out: dict[Path, Path]
    """Each file that is a copy or an earlier state of another, with that other."""


def pool(bundles: Sequence[str | Path], out: str | Path, listener: Listener | None = None) -> Pool:
    """Verify each bundle, and write a report of them all to `out`: a new folder, or that of an earlier pool."""
    paths = [Path(bundle).expanduser() for bundle in ([bundles] if isinstance(bundles, str | Path) else bundles)]
    folder = Path(out).expanduser()
    if not paths:
        raise InputError("Name the bundles to pool.")
    if folder.exists() and not (folder / KEY).is_file() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} holds other files. Name a new folder for the pooled report.")
    datasets = {path: verified_dataset(path, listener) for path in dict.fromkeys(paths)}
    left_out = _superseded(datasets)
    results, order = pooled({str(path): data for path, data in datasets.items() if path not in left_out})
    key = "".join(f"bundle {number}\t{printable(name)}\n" for number, name in enumerate(order, 1))
    files = {KEY: key.encode()} | {name.removeprefix("reports/"): data for name, data in public_files(results).items()}
    make_room(folder, files, listener or Listener())
    for name, data in files.items():
        write_atomic(own_version(folder, name), data)
    return Pool(shown(results), list(map(Path, order)), left_out)


def _superseded(datasets: dict[Path, Dataset]) -> dict[Path, Path]:
    """A study's later bundle holds the whole ledger of its earlier one."""
    longest_first = sorted(datasets, key=lambda path: -len(datasets[path].entries))
    holder: dict[str, Path] = {}
    left_out = {}
    for path in longest_first:
        if later := holder.get(head(datasets[path].entries)):
            left_out[path] = later
        else:
            holder |= {entry.hash: path for entry in datasets[path].entries}
    return left_out
