"""Dates and times as people and spreadsheets spell them, taken apart without a guess."""

import re
from datetime import datetime, timedelta, timezone
from typing import Literal

from census.inputs.logs.cells import BadValue
from census.inputs.logs.table import quote
from census.inputs.logs.text import unaccented

Order = Literal["dmy", "mdy"]

# English, Spanish, Portuguese, French, German and Italian. Any beginning of three letters that is unique will do.
_MONTHS = (
    "january enero janeiro janvier januar gennaio",
    "february febrero fevereiro fevrier februar febbraio",
    "march marzo marco mars marz mrz",
    "april abril avril aprile",
    "may mayo maio mai maggio",
    "june junio junho juin juni giugno",
    "july julio julho juillet juli luglio",
    "august agosto aout",
    "september septiembre setiembre setembro septembre settembre",
    "october octubre outubro octobre oktober ottobre",
    "november noviembre novembro novembre",
    "december diciembre dezembro decembre dezember dicembre",
)
_FILLER = re.compile(r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|st|nd|rd|th|of|at|del?|t")
_CLOCK = re.compile(
    r"(?<![0-9])(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]+))?)?"
    r"(?![0-9])\s*(?:(?P<half>[ap])\.?\s?m\b\.?)?"
    r"\s*(?P<utc>z\b|utc|gmt)?\s*(?:(?P<sign>[-+])(?P<hours>[0-9]{1,2})(?::?(?P<minutes>[0-9]{2}))?(?![0-9]))?"
    r"(?(sign)\s*(?:\([^)]*\)|\[[^\]]*\]|utc)?)"
)
_COMPACT = re.compile(r"(20[0-9]{2})([0-9]{2})([0-9]{2})[t_ -]?([0-9]{2})([0-9]{2})([0-9]{2})?((?:[.z+-].*)?)")


def readings(text: str) -> dict[Order | None, datetime]:
    """What `text` can mean: under `None` if its spelling settles that, else under each order that gives a real date."""
    simplified = _plain(text)
    if compact := _COMPACT.fullmatch(simplified):
        simplified = "{}-{}-{} {}:{}:{}{}".format(*compact.groups("00"))
    clock = _CLOCK.search(simplified)
    # In `2026-07-03-03:00` the only clock is an offset.
    if not clock or simplified[: clock.start()].endswith(("-", "+")):
        if re.fullmatch(r"[0-9]{1,4}[-/. ]+\w+[-/. ]+[0-9]{1,4}(?:z|[-+][0-9:]+)?|20[0-9]{6}", simplified):
            raise no_time_of_day(text)
        raise not_a_time(text)
    dates = _dates(f"{simplified[: clock.start()]} {simplified[clock.end() :]}", text)
    readings = {}
    for order, (year, month, day) in dates.items():
        try:
            readings[order] = _on(datetime(year, month, day), clock)
        except (ValueError, OverflowError):
            continue
    if not readings:
        raise not_a_time(text)
    return readings


def has_short_year(text: str) -> bool:
    return re.match(r"\s*[0-9]{2}[-/.][0-9]{1,2}[-/.][0-9]{2}(?![0-9])", text) is not None


def not_a_time(value: object) -> BadValue:
    return BadValue(f"the time {quote(value)} is not understood; ISO 8601, as in 2026-07-03T14:05:09Z, always is")


def no_time_of_day(value: object) -> BadValue:
    return BadValue(f"{quote(value)} is a date with no time of day, so reads before and after it cannot be told apart")


def _plain(text: str) -> str:
    if len(text) > 100:
        raise not_a_time(text)
    return " ".join(unaccented(text.replace("\u2212", "-")).split())


def _dates(rest: str, text: str) -> dict[Order | None, tuple[int, int, int]]:
    numbers = re.findall("[0-9]+", rest)
    words = [word for word in re.findall(r"[^\W0-9_]+", rest) if not _FILLER.fullmatch(word)]
    sizes = [len(number) for number in numbers]
    values = [int(number) for number in numbers]
    if words and (month := _month(words[0])) and len(words) == 1 and len(values) == 2:
        if sizes[0] == 4:
            return {None: (values[0], month, values[1])}
        if sizes[1] in (2, 4):
            return {None: (_year(values[1]), month, values[0])}
    if not words and len(values) == 3:
        if sizes[0] == 4:
            return {None: (values[0], values[1], values[2])}
        if sizes[2] in (2, 4):
            return {"dmy": (_year(values[2]), values[1], values[0]), "mdy": (_year(values[2]), values[0], values[1])}
    if words and not _month(words[-1]) and re.fullmatch("[a-z]{1,4}t", words[-1]):
        raise BadValue(
            f"the zone in {quote(text)} is an abbreviation, and those are not unique; write an offset, "
            "or leave it out and set timezone in the protocol"
        )
    raise not_a_time(text)


def _month(word: str) -> int | None:
    fitting = [number for number, names in enumerate(_MONTHS, 1) if f" {word}" in f" {names}"]
    return fitting[0] if len(word) >= 3 and len(fitting) == 1 else None


def _year(number: int) -> int:
    return number + 2000 if number < 100 else number


def _on(day: datetime, clock: re.Match[str]) -> datetime:
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > 12:
            raise ValueError("not an hour of a twelve-hour clock")
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = timedelta(hours=int(clock["hours"] or 0), minutes=int(clock["minutes"] or 0))
    return day.replace(
        hour=hour,
        minute=int(clock["minute"]),
        second=int(clock["second"] or 0),
        microsecond=int((clock["fraction"] or "")[:6].ljust(6, "0")),
        tzinfo=timezone(-offset if clock["sign"] == "-" else offset) if clock["utc"] or clock["sign"] else None,
    )
