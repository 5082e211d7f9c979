"""Stored results against recomputed ones. Nothing in the stored ones decides what is compared."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import isclose
from typing import Any, TypeVar, cast

import msgspec
import numpy as np
from msgspec.structs import replace

from frozen.records import digest
from reports.results import Results
from reports.stats.interval import DIRICHLET

T = TypeVar("T")

FORMULA = 1e-9
SIMULATED = 0.02
SIMULATED_RELATIVE = 0.05
"""For a ratio's limits, which can be large."""

_SENTENCES = frozenset({"note", "obstacle"})
_IDENTITY = ("id", "estimate", "window", "a", "b", "code", "name")
_KNOWN_DRAWS = "0213d545b56a0696"


@cache
def draws_as_released() -> bool:
    """Whether the numpy that is installed here draws the same random numbers as the one that we were released with."""
    rng = np.random.default_rng(7)
    whole = rng.integers(0, 1000, 8), rng.binomial(500, 0.3, 8), rng.multinomial(50, [0.2, 0.3, 0.5])
    real = rng.standard_gamma(0.5, 8), rng.standard_gamma(30, 8), rng.beta(0.5, 4, 8), rng.beta(9, 4, 8)
    return digest([[f"{value:.6g}" for value in draws.tolist()] for draws in (*whole, *real)], 16) == _KNOWN_DRAWS


@dataclass(frozen=True)
class _Comparison:
    wording: bool
    """Whether sentences, and the order of entries that have names, are compared too."""
    tolerant: bool
    """Whether simulated limits may differ."""

    def differences(self, stored: Any, fresh: Any, where: str, *, simulated: bool = False) -> Iterator[str]:
        if isinstance(stored, dict) and isinstance(fresh, dict):
            yield from self._objects(stored, fresh, where, simulated=simulated)
        elif isinstance(stored, list) and isinstance(fresh, list):
            yield from self._lists(stored, fresh, where, simulated=simulated)
        elif not self._equal(stored, fresh, simulated=simulated):
            yield f"{where}: stored {str(stored)[:80]}, recomputed {str(fresh)[:80]}"

    def _objects(self, stored: dict[str, Any], fresh: dict[str, Any], where: str, *, simulated: bool) -> Iterator[str]:
        drawn = fresh.get("basis") == "corrected" or DIRICHLET in str(fresh.get("method"))
        for key in {**stored, **fresh}:
            place = f"{where}.{key}" if where else key
            if key not in stored or key not in fresh:
                yield f"{place}: {'not recomputed' if key in stored else 'left out'}"
            elif self.wording or key not in _SENTENCES or not isinstance(fresh[key], str):
                is_limit = key == "bootstrap" or (drawn and key in ("low", "high"))
                yield from self.differences(stored[key], fresh[key], place, simulated=simulated or is_limit)

    def _lists(self, stored: list[Any], fresh: list[Any], where: str, *, simulated: bool) -> Iterator[str]:
        names, wanted = list(map(_identity, stored)), list(map(_identity, fresh))
        if names == wanted:
            for at, name in enumerate(names):
                place = f"{where}({name})" if name else f"{where}[{at}]"
                yield from self.differences(stored[at], fresh[at], place, simulated=simulated)
        elif (
            len(set(names)) < len(names)
            or len(set(wanted)) < len(wanted)
            or (self.wording and set(names) == set(wanted))
        ):
            lacking = ", ".join(dict.fromkeys(name for name in wanted if name not in names))[:200]
            counts = f"{len(stored)} entries stored and {len(fresh)} recomputed"
            yield f"{where}: {counts}, {f'which include {lacking}' if lacking else 'or in another order'}"
        else:
            by_name = [{f"({_identity(item)})": item for item in items} for items in (stored, fresh)]
            yield from self._objects(by_name[0], by_name[1], where, simulated=simulated)

    def _equal(self, stored: Any, fresh: Any, *, simulated: bool) -> bool:
        if float not in (type(stored), type(fresh)) or not {type(stored), type(fresh)} <= {int, float}:
            return type(stored) is type(fresh) and bool(stored == fresh)
        if simulated and self.tolerant:
            return isclose(stored, fresh, rel_tol=SIMULATED_RELATIVE, abs_tol=SIMULATED)
        return isclose(stored, fresh, rel_tol=FORMULA, abs_tol=FORMULA)


def _identity(item: Any) -> str:
    return " / ".join(str(item[key]) for key in _IDENTITY if key in item) if isinstance(item, dict) else ""


def _with_defaults(stored: Any, filled: Any) -> Any:
    """What is stored, with each field that its version did not have at its default."""
    if isinstance(stored, dict) and isinstance(filled, dict):
        return filled | {key: _with_defaults(value, filled.get(key)) for key, value in stored.items()}
    if isinstance(stored, list) and isinstance(filled, list) and len(stored) == len(filled):
        return list(map(_with_defaults, stored, filled))
    return stored


def _plain(results: Results) -> dict[str, Any]:
    plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(results))
    return plain


def compare(stored: dict[str, Any], fresh: Results, *, earlier_release: bool) -> list[str]:
    """Every difference but in `versions`: counts and codes exactly, and other numbers to 1e-9.

    The results of an earlier release lack the newer fields, and are worded and ordered in another way.
    """
    if earlier_release:
        with suppress(msgspec.ValidationError):
            stored = _with_defaults(stored, _plain(msgspec.convert(stored, Results)))
    comparison = _Comparison(wording=not earlier_release, tolerant=not draws_as_released())
    return list(comparison.differences(stored | {"versions": {}}, _plain(fresh) | {"versions": {}}, ""))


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
