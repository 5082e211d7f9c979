"""Stored results against recomputed ones: counts exactly, formulas to 1e-9, simulated limits within a tolerance."""

from dataclasses import dataclass, field
from math import isclose
from typing import Any

from reports.stats.interval import DIRICHLET

FORMULA = 1e-9
SIMULATED = 0.02
SIMULATED_RELATIVE = 0.05
"""For a ratio's limits, which can be large."""

_PROSE = frozenset({"note", "obstacle", "versions"})
_FROM_THE_METHOD = frozenset({"method", "low", "high"})
_IDENTITY = ("id", "window", "a", "b", "code", "name")
# These follow from a method's choices, and a later version may choose better.
_DERIVED = frozenset({"caveats", "more_labels", "needed", "sessions_needed", "outcome", "could_fail", "finding"})


@dataclass
class Comparison:
    same_version: bool
    same_libraries: bool
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    def walk(self, stored: Any, fresh: Any, where: str, simulated: bool) -> None:
        if isinstance(stored, dict) and isinstance(fresh, dict):
            self._objects(stored, fresh, where, simulated)
        elif isinstance(stored, list) and isinstance(fresh, list):
            if any(map(_identity, (*stored, *fresh))):
                self._objects(_by_identity(stored), _by_identity(fresh), where, simulated)
                if len(_by_identity(stored)) < len(stored):
                    self.differences.append(f"{where}: an entry stands twice")
            elif len(stored) != len(fresh):
                self.differences.append(f"{where}: {len(stored)} entries stored, {len(fresh)} recomputed")
            else:
                for at, pair in enumerate(zip(stored, fresh, strict=True)):
                    self.walk(pair[0], pair[1], f"{where}[{at}]", simulated)
        elif not self._equal(stored, fresh, simulated):
            self.differences.append(f"{where}: stored {str(stored)[:80]}, recomputed {str(fresh)[:80]}")

    def _objects(self, stored: dict[str, Any], fresh: dict[str, Any], where: str, simulated: bool) -> None:
        corrected = stored.get("basis") == "corrected"
        skipped = set(_PROSE)
        if not self.same_version and stored.get("method") != fresh.get("method"):
            self.unchecked.append(f"the limits of {where}, made by a method that this version has replaced")
            skipped |= _FROM_THE_METHOD | ({"value"} if corrected else set())
        for key in (key for key in {**stored, **fresh} if key not in skipped):
            place = f"{where}.{key}" if where else key
            if key in stored and key in fresh:
                limits = key in ("low", "high") and (corrected or DIRICHLET in str(stored.get("method")))
                before = len(self.differences)
                self.walk(stored[key], fresh[key], place, simulated or limits or key == "bootstrap")
                if key in _DERIVED and not self.same_version and self.differences[before:]:
                    del self.differences[before:]
                    self.unchecked.append(f"{place}, which this version derives in another way")
            elif self.same_version or key in stored:
                self.differences.append(f"{place}: {'not recomputed' if key in stored else 'left out'}")

    def _equal(self, stored: Any, fresh: Any, simulated: bool) -> bool:
        if not (isinstance(fresh, float) and isinstance(stored, int | float)):
            return bool(stored == fresh)
        if simulated and not self.same_libraries:
            return isclose(stored, fresh, rel_tol=SIMULATED_RELATIVE, abs_tol=SIMULATED)
        return isclose(stored, fresh, rel_tol=FORMULA, abs_tol=FORMULA)


def _identity(item: Any) -> str:
    if not isinstance(item, dict) or "estimate" in item:
        return ""
    return " / ".join(str(item[key]) for key in _IDENTITY if key in item)


def _by_identity(items: list[Any]) -> dict[str, Any]:
    return {f"({_identity(item)})": item for item in items}


def compare(stored: Any, fresh: dict[str, Any]) -> Comparison:
    versions = stored.get("versions") if isinstance(stored, dict) else None
    versions = versions if isinstance(versions, dict) else fresh["versions"]
    comparison = Comparison(
        versions.get("blind-census") == fresh["versions"]["blind-census"], versions == fresh["versions"]
    )
    comparison.walk(stored, fresh, "", False)
    return comparison
