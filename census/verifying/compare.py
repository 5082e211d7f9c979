"""Compare stored results, and figures in PDF, with the same ones made again."""

import re
import zlib
from base64 import a85decode
from dataclasses import dataclass, field
from functools import cache
from math import isclose
from typing import Any, TypeVar, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from frozen import older
from frozen.records import digest
from reports.results import Results
from reports.stats.interval import DIRICHLET

T = TypeVar("T")

FORMULA = 1e-9
SIMULATED = 0.02
SIMULATED_RELATIVE = 0.05
"""For a ratio's limits, which can be large."""

_IDENTITY = ("id", "estimate", "window", "a", "b", "code", "name")
_KNOWN_DRAWS = "0213d545b56a0696"


@cache
def draws_as_released() -> bool:
    """Whether the numpy that is installed here draws the same random numbers as the one that we were released with."""
    rng = np.random.default_rng(7)
    whole = rng.integers(0, 1000, 8), rng.binomial(500, 0.3, 8), rng.multinomial(50, [0.2, 0.3, 0.5])
    real = rng.standard_gamma(0.5, 8), rng.standard_gamma(30, 8), rng.beta(0.5, 4, 8), rng.beta(9, 4, 8)
    return digest([[f"{value:.6g}" for value in draws.tolist()] for draws in (*whole, *real)], 16) == _KNOWN_DRAWS


@dataclass
class ResultsComparison:
    """Counts and codes must match exactly, and other numbers to 1e-9. `frozen.older` lists every exception."""

    older_format: int | None = None
    """The format of the stored results, if an earlier version wrote them."""
    differences: list[str] = field(default_factory=list)
    retired: dict[str, list[str]] = field(default_factory=dict)
    """For each kind of value whose method is retired: the stored ones that differ, with today's beside them."""
    added: list[str] = field(default_factory=list)
    """The places of the estimates and caveats that the earlier version lacked."""
    dropped: list[str] = field(default_factory=list)
    """The places of its caveats that this version does not give."""

    def compare(self, stored: dict[str, Any], fresh: Results) -> None:
        today = msgspec.json.decode(msgspec.json.encode(fresh))
        if self.older_format is not None:
            stored, today = older.comparable(stored, today, self.older_format)
        self._values(stored | {"versions": {}}, today | {"versions": {}}, "", simulated=False)

    def _values(self, stored: Any, fresh: Any, place: str, *, simulated: bool) -> None:
        if isinstance(stored, dict) and isinstance(fresh, dict):
            self._objects(self._without_retired(stored, fresh, place), fresh, place, simulated=simulated)
        elif isinstance(stored, list) and isinstance(fresh, list):
            self._lists(stored, fresh, place, simulated=simulated)
        elif not _equal(stored, fresh, simulated=simulated):
            self.differences.append(f"{place}: stored {str(stored)[:80]}, recomputed {str(fresh)[:80]}")

    def _without_retired(self, stored: dict[str, Any], fresh: dict[str, Any], place: str) -> dict[str, Any]:
        """Put today's value in the place of each one that a retired method gave, and keep note of both."""
        for retired in older.retired_at(place, self.older_format) if self.older_format else ():
            differing = [key for key in retired.fields if key in stored and not _equal(stored[key], fresh.get(key))]
            if "method" in differing and stored["method"] not in retired.methods:
                continue
            if differing:
                beside = ", ".join(f"{key} {_brief(stored[key])} (today {_brief(fresh.get(key))})" for key in differing)
                self.retired.setdefault(retired.what, []).append(f"{place}: {beside}")
            stored = {key: value for key, value in stored.items() if key not in differing}
            stored |= {key: fresh[key] for key in differing if key in fresh}
        return stored

    def _objects(self, stored: dict[str, Any], fresh: dict[str, Any], where: str, *, simulated: bool) -> None:
        drawn = fresh.get("basis") == "corrected" or DIRICHLET in str(fresh.get("method"))
        for key in {**stored, **fresh}:
            place = f"{where}.{key}" if where else key
            if key not in fresh:
                self.differences.append(f"{place}: not recomputed")
            elif key in stored:
                is_limit = key == "bootstrap" or (drawn and key in ("low", "high"))
                self._values(stored[key], fresh[key], place, simulated=simulated or is_limit)
            elif self.older_format is None or key in older.ALWAYS_STORED:
                self.differences.append(f"{place}: left out")

    def _lists(self, stored: list[Any], fresh: list[Any], where: str, *, simulated: bool) -> None:
        names, wanted = list(map(_identity, stored)), list(map(_identity, fresh))
        distinct = len(set(names)) == len(names) and len(set(wanted)) == len(wanted) and "" not in (*names, *wanted)
        if names == wanted:
            for at, name in enumerate(names):
                place = f"{where}({name})" if name else f"{where}[{at}]"
                self._values(stored[at], fresh[at], place, simulated=simulated)
        elif distinct and (self.older_format is not None or set(names) != set(wanted)):
            by_name = dict(zip(names, stored, strict=True)), dict(zip(wanted, fresh, strict=True))
            self._named_entries(*by_name, where)
        else:
            lacking = ", ".join(dict.fromkeys(name for name in wanted if name not in names))[:200]
            counts = f"{len(stored)} entries stored and {len(fresh)} recomputed"
            self.differences.append(
                f"{where}: {counts}, {f'which include {lacking}' if lacking else 'or in another order'}"
            )

    def _named_entries(self, stored: dict[str, Any], fresh: dict[str, Any], where: str) -> None:
        may_grow = self.older_format is not None and where.rpartition(".")[2] in older.LISTS_THAT_GROW
        for name in {**stored, **fresh}:
            place = f"{where}({name})"
            if name in stored and name in fresh:
                self._values(stored[name], fresh[name], place, simulated=False)
            elif name in fresh and may_grow and place not in older.ALWAYS_STORED:
                self.added.append(place)
            elif name in stored and may_grow and where == "caveats":
                self.dropped.append(place)
            else:
                self.differences.append(f"{place}: {'left out' if name in fresh else 'not recomputed'}")


def _equal(stored: Any, fresh: Any, *, simulated: bool = False) -> bool:
    if float not in (type(stored), type(fresh)) or not {type(stored), type(fresh)} <= {int, float}:
        return type(stored) is type(fresh) and bool(stored == fresh)
    if simulated and not draws_as_released():
        return isclose(stored, fresh, rel_tol=SIMULATED_RELATIVE, abs_tol=SIMULATED)
    return isclose(stored, fresh, rel_tol=FORMULA, abs_tol=FORMULA)


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_brief, value[:4]))}]"
    return f"{value:.3g}" if isinstance(value, float) else "none" if value is None else str(value)[:60]


def _identity(item: Any) -> str:
    return " / ".join(str(item[key]) for key in _IDENTITY if key in item) if isinstance(item, dict) else ""


def with_stored_digits(fresh: T, stored: Any) -> T:
    """Recomputed results with the stored fractions, for results in which `compare` found no difference.

    The last digits vary between machines, and decide how a number on the edge is rounded in a table.
    """
    grafted: Any = fresh
    if isinstance(fresh, msgspec.Struct):
        names = (name for name in fresh.__struct_fields__ if name in stored)
        grafted = replace(fresh, **{name: with_stored_digits(getattr(fresh, name), stored[name]) for name in names})
    elif isinstance(fresh, dict):
        grafted = {key: with_stored_digits(value, stored[str(key)]) for key, value in fresh.items()}
    elif isinstance(fresh, list | tuple):
        grafted = (list if isinstance(fresh, list) else tuple)(map(with_stored_digits, fresh, stored))
    elif isinstance(fresh, float) and stored is not None:
        grafted = float(stored)
    return cast(T, grafted)


_LARGEST_STREAM = 10_000_000
_STREAM = re.compile(rb"/Filter \[ (/ASCII85Decode )?/FlateDecode \] /Length (\d{1,8})( /Length1 \d+)?\n>>\nstream\n")
# None of these can hold a `<`, so no object can be hidden in them.
_OF_THE_LIBRARY = re.compile(
    rb"(?<=\A%PDF-1\.\d\n)%[^<\r\n]*"
    rb"|/(?:Creator|Producer) \((?:[^<()\\]|\\[()])*\)"
    rb"|\d{10} 00000 n "
    rb"|/ID \n\[<[0-9a-f]{32}><[0-9a-f]{32}>\]\n%[^<\r\n]*"
    rb"|startxref\n\d+"
)


def drawn_alike(stored: bytes, fresh: bytes) -> bool:
    try:
        return _parts(stored, len(fresh)) == _parts(fresh, len(fresh))
    except (ValueError, zlib.error):
        return False


def _parts(pdf: bytes, expected_size: int) -> list[bytes]:
    """The text between the streams, without what names the library or counts bytes, and each stream unpacked."""
    if len(pdf) > 4 * expected_size:
        raise ValueError("it is too large")
    parts, at = [], 0
    while stream := _STREAM.search(pdf, at):
        parts.append(_OF_THE_LIBRARY.sub(b"", pdf[at : stream.start()]) + (stream[3] or b""))
        at, unpacker = stream.end() + int(stream[2]), zlib.decompressobj()
        packed = pdf[stream.end() : at]
        parts.append(unpacker.decompress(a85decode(packed, adobe=True) if stream[1] else packed, _LARGEST_STREAM))
        if not unpacker.eof or unpacker.unused_data or sum(map(len, parts)) > _LARGEST_STREAM:
            raise ValueError("a stream holds more than it should")
    return [*parts, _OF_THE_LIBRARY.sub(b"", pdf[at:])]
