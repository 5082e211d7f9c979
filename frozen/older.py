"""Everything that is needed only for what earlier versions stored: formats 1 and 2.

No replaced method stays in the code. `verify` recomputes older results by today's methods, and the closed lists here
say which stored values may then differ. Any other difference fails, whatever version a bundle claims to be from.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from frozen.design import Design
from frozen.ledger import Entry
from frozen.records import FORMAT, Record, decode
from frozen.rules import RuleStudy
from frozen.version import VERSION

_Json = dict[str, Any]

_RELEASE_OF_FORMAT = {1: "1.0.0", 2: "1.1.0"}
_FIRST_RELEASE_OF_THIS_FORMAT = (2, 0, 0)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split("."))) if re.fullmatch(r"\d{1,4}\.\d{1,4}\.\d{1,4}", version) else ()


def version_fits_format(entry: Entry) -> bool:
    """Whether the version that a ledger entry names could have written the entry's format."""
    if entry.format < FORMAT:
        return _RELEASE_OF_FORMAT.get(entry.format) == entry.version
    return _numbers(entry.version) >= _FIRST_RELEASE_OF_THIS_FORMAT


def by_earlier_version(entry: Entry) -> bool:
    return version_fits_format(entry) and _numbers(entry.version) < _numbers(VERSION)


def join_inputs(join: Entry) -> dict[str, str]:
    """The inputs of a join. Format 1 did not record the version of its rules."""
    return {"join_rules": "1"} | join.inputs


class _FirstRow(Record, frozen=True):
    written_rules: RuleStudy | None = None


def written_rules_in(rows: bytes) -> RuleStudy | None:
    """Format 2 kept the written rules on the first line of the report's rows."""
    return decode(rows.partition(b"\n")[0] or b"{}", _FirstRow, "the report's rows").written_rules


_CHOICES = (
    *("seed", "timezone", "windows", "exclude", "horizon", "credit", "claims", "reported_passes", "planned_sessions"),
    *("title", "authors", "synthetic", "licence"),
)


def same_choices(recorded: Design, parsed_today: Design) -> bool:
    """Whether an older study.toml is the one in its ledger. Defaults that have changed since are passed over."""
    return all(getattr(recorded, name) == getattr(parsed_today, name) for name in _CHOICES)


ROW_FIELDS_UNCHANGED = ("session", "week", "window", "cut", "rebuilt", "assignment", "misassigned")
"""The fields of a `Row` that every version derives from the snapshots in the same way."""
ROW_FIELDS_BY_RULES = ("machine", "notes", "seals")
"""Those that an earlier version may have derived otherwise in good faith."""


@dataclass(frozen=True)
class Retired:
    """Values in an older results.json that came from a method which this version no longer has."""

    what: str
    """For the reader of `verify`."""
    last_format: int
    place: str
    """A pattern for the whole of an object's place in results.json, such as `estimates(relevant / all)`."""
    fields: tuple[str, ...]
    methods: tuple[str, ...] = ()
    """If `method` is among the fields: the names that it could have."""


_LIMITS = ("low", "high")
_CORRECTED = ("value", *_LIMITS, "method")
_FORMAT_1_CORRECTIONS = (
    *("stratified Jeffreys", "person only", "session jackknife", "effective Wilson", "MOVER"),
    *("no labels", "no rows", "no events", "unlabelled draw", "unlabelled stratum"),
)

RETIRED = (
    Retired(
        "the values and limits of the corrected estimates",
        1,
        r"estimates\((\w+_corrected|relevant_person) / .*\)",
        (*_CORRECTED, "against"),
        _FORMAT_1_CORRECTIONS,
    ),
    Retired(
        "the values and limits of the judge's precision and recall",
        1,
        r"agreement\(.*\)\.(precision|recall)",
        _CORRECTED,
        (*_FORMAT_1_CORRECTIONS, *(f"weighted {method}" for method in _FORMAT_1_CORRECTIONS)),
    ),
    Retired("the limits of kappa", 1, r"agreement\([^)]*\)(\.notes)?", (*_LIMITS, "method"), ("session Dirichlet",)),
    Retired("the limits of the differences between arms", 1, r"experiments\[\d+\]\.arms\(.*\)\.difference", _LIMITS),
    Retired("the bootstrap limits of the variant rates", 1, r"estimates\(\w+\.\w+ / .*\)\.intervals", ("bootstrap",)),
    Retired("the forecasts of labels needed", 1, r"correction", ("more_labels", "thinnest", "needed")),
    Retired("the forecasts of sessions needed", 1, r"experiments\[\d+\]", ("sessions_needed",)),
    Retired("whether each claim could have failed", 1, r"claims\(.*\)", ("could_fail",)),
    Retired("the choice of each note's remedy", 2, r"notes(\(.*\)|\[\d+\])", ("fault", "priority")),
    Retired("the choice of the headline's window", 1, r"setting", ("focus",)),
)


def retired_at(place: str, format: int) -> list[Retired]:
    return [entry for entry in RETIRED if format <= entry.last_format and re.fullmatch(entry.place, place)]


LISTS_THAT_GROW = frozenset({"estimates", "differences", "weekly", "caveats"})
"""A later version may add entries to these lists of results.json. Any other list must be whole."""

ALWAYS_STORED = frozenset(
    {"estimates", "differences", "agreement", "claims", "experiments", "arms", "accounting", "caveats"}
    | {"k", "n", "missing", "value", "low", "high", "method", "outcome", "sealed", "finding"}
    | {"caveats(synthetic)", "caveats(screening)"}
)
"""Every version stored these fields and entries wherever today's does. Others may have been added since."""

_SENTENCES = ("note", "obstacle")
_NUMBERED_BY = ("window", "note", "rule")


def without_sentences(results: Any) -> Any:
    """Formats 1 and 2 kept sentences in results.json, beside the codes and numbers that they were made from."""
    if isinstance(results, list):
        return list(map(without_sentences, results))
    if not isinstance(results, dict):
        return results
    facts = (key for key, value in results.items() if not (key in _SENTENCES and isinstance(value, str)))
    return {key: without_sentences(results[key]) for key in facts}


def comparable(stored: _Json, today: _Json, format: int) -> tuple[_Json, _Json]:
    """An older results.json and the same results recomputed today, both brought into one shape."""
    stored, today = without_sentences(stored), today | {"format": format}
    if format <= 2:
        stored, today = _in_numbered_order(stored), _in_numbered_order(_with_a_list_for_each_kind(today))
    return stored, _decided_as_format_1(stored, today) if format == 1 else today


def _with_a_list_for_each_kind(today: _Json) -> _Json:
    """Formats 1 and 2 had, in place of `reminders`, a list for each kind, with other names for the same counts."""

    def renamed(kinds: tuple[str, ...], **names: str) -> list[_Json]:
        own = (one for one in today["reminders"] if one["kind"] in kinds)
        return [one | {old: one[new] for old, new in names.items()} for one in own]

    def ranked(count: str, rest: str) -> list[_Json]:
        every = (note for note in hooks if note["window"] == "all" and note[count])
        counts = ({"note": note["note"], "k": note[count], "n": note[count] + note[rest]} for note in every)
        return sorted(counts, key=lambda one: (-one["k"], one["n"], one["note"]))

    verdicts = {"relevant": "needed", "irrelevant": "unneeded", "applied": "followed", "not_applied": "not_followed"}
    hooks = renamed(("note",), note="number", named="prompts", **verdicts)
    listed = [note for note in renamed(("skill", "memory", "link"), note="number") if note["prompts"]]
    rules = renamed(("rule",), rule="number", turns="prompts", applied="needed", followed="followed_rate")
    rules = [{key: value for key, value in rule.items() if key != "window"} for rule in rules]
    return today | {
        "notes": hooks,
        "left_unopened": ranked("unopened", "opened"),
        "named_wrongly": ranked("unneeded", "needed"),
        "catalogue": today["catalogue"] and today["catalogue"] | {"notes": listed},
        "written_rules": today["written_rules"] and today["written_rules"] | {"rules": rules},
    }


def _in_numbered_order(results: _Json) -> _Json:
    """Those lists were in the order of what to fix first, which is advice, and which a later version may change."""

    def ordered(holder: _Json, name: str) -> _Json:
        if name not in holder:
            return holder
        return holder | {name: sorted(holder[name], key=lambda one: [str(one.get(key)) for key in _NUMBERED_BY])}

    inner = (("catalogue", "notes"), ("written_rules", "rules"))
    return ordered(results, "notes") | {part: ordered(results[part], name) for part, name in inner if results.get(part)}


def _decided_as_format_1(stored: _Json, today: _Json) -> _Json:
    """Format 1 took every report for the final look, so it could decide what today's wider limits leave open."""
    claims = [_claim_in_format_1(claim, stored, today) for claim in today["claims"]]
    experiments = []
    for experiment, old in zip(today["experiments"], stored["experiments"], strict=True):
        arms = [_arm_in_format_1(arm, _named(old["arms"], name=arm["name"])) for arm in experiment["arms"]]
        experiments.append(experiment | {"arms": arms})
    first_ten = {name: today[name][:10] for name in ("left_unopened", "named_wrongly")}
    return today | first_ten | {"claims": claims, "experiments": experiments}


def _named(entries: list[_Json], **names: str) -> _Json:
    return next((entry for entry in entries if names.items() <= entry.items()), {})


def _side(limits: Mapping[str, Any], threshold: float) -> int:
    """1 if the whole interval is above the threshold, -1 if it is below, and otherwise 0."""
    low, high = limits.get("low"), limits.get("high")
    return 1 if low is not None and low > threshold else -1 if high is not None and high < threshold else 0


def _claim_in_format_1(claim: _Json, stored: _Json, today: _Json) -> _Json:
    """It was decided by the 95% limits of the very estimate that it names, and had fewer terms to keep."""
    old, new = (
        _named(results["estimates"] + results["differences"], id=claim["estimate"], window=claim["window"])
        for results in (stored, today)
    )
    threshold = claim["threshold"]
    side = _side(new, threshold)
    if new.get("basis") == "corrected" and not side and new["value"] is not None:
        # The stored limits cannot be recomputed. They may decide, but only for the side that today's value is on.
        side = _side(old, threshold) if _side(old, threshold) * (new["value"] - threshold) > 0 else 0
    elif new.get("basis") == "corrected" and not _side(old, threshold):
        side = 0
    outcome = "undecided" if not side else "supported" if (side > 0) == (claim["direction"] == "above") else "refuted"
    return claim | {"outcome": outcome, "sealed": not {"stated_late", "windows", "rules"} & set(claim["unsealed_by"])}


def _arm_in_format_1(arm: _Json, old: _Json) -> _Json:
    """Arms were compared by the judge's verdicts alone, with limits between the 95% ones and today's."""
    if not (difference := arm["judged_difference"] or arm["difference"]):
        return arm
    side = _side(difference, 0)
    ordinary = {_side({"low": low, "high": high}, 0) for low, high in filter(None, difference["intervals"].values())}
    if not side and (stated := _side(old.get("difference") or {}, 0)) in ordinary:
        side = stated
    return arm | {"difference": difference, "finding": {1: "better", -1: "worse", 0: "undecided"}[side]}
