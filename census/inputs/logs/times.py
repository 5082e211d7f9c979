"""A log's times as milliseconds since the epoch, however they are spelled. A date with two readings is refused."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal
from zoneinfo import ZoneInfo

from dateutil import parser

from census.inputs.logs.cells import Ambiguous, BadValue, is_nothing, quote, unaccented
from census.inputs.logs.settings import LogSettings
from frozen.errors import InputError
from frozen.times import DAY, to_millis

Order = Literal["dmy", "mdy"]

# English, Spanish, Portuguese, French, German and Italian.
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
_TIME_OF_DAY = re.compile(r"(?<![-+:0-9])[0-9]{1,2}:[0-9]{2}(?![.]?[0-9])")
_COMPACT = re.compile(r"^(20[0-9]{2})([0-9]{2})([0-9]{2})[T_ -]?([0-9]{2})([0-9]{2})([0-9]{2})?(?=[.Z+-]|$)")
_YEAR_LAST = re.compile(r"(?<![-+:/.0-9])([0-9]{1,2})[-/.,_ ]+([0-9]{1,2})[-/.,_ ]+([0-9]{4}|[0-9]{2})(?![:0-9])")
_YEAR_FIRST = re.compile(r"(?:^| )[0-9]{4}[^0-9:]{1,2}[0-9]{1,2}[^0-9:]{1,2}[0-9]{1,2}(?![:0-9])")
_OFFSET = re.compile(r":[0-9]{2}[0-9.,APM ]*(?:GMT|UTC)? ?[-+][0-9]")
_DEFAULT_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 20))
_BARE_DATE = re.compile(r"[0-9]{1,4}[-/. ]+\w+[-/. ]+[0-9]{1,4}(?:Z|[-+][0-9:]+)?|20[0-9]{6}")


class _Vocabulary(parser.parserinfo):
    """A month may be cut to any length from three letters, except to "jui", which begins two French months."""

    MONTHS: list[Any] = [
        tuple({name[:end] for name in names.split() for end in range(3, len(name) + 1)} - {"jui"}) for names in _MONTHS
    ]
    JUMP = [*parser.parserinfo.JUMP, "de", "del", "_", "tues", "thur", "thurs"]
    PERTAIN = []


_VOCABULARY = _Vocabulary()


def readings(text: str) -> dict[Order | None, datetime]:
    """What `text` can mean: under `None` if its spelling settles that, else under each order that gives a real date."""
    plain = _for_dateutil(text)
    if not _TIME_OF_DAY.search(plain):
        raise no_time_of_day(text) if _BARE_DATE.fullmatch(plain) else not_a_time(text)
    spellings: dict[Order | None, str] = {}
    if _YEAR_FIRST.search(plain) or any(map(_VOCABULARY.month, re.findall("[A-Z]+", plain))):
        spellings = {None: plain}
    elif numeric := _YEAR_LAST.search(plain):
        # dateutil would swap day and month to make a date fit, so each order is put to it with the year first.
        first, second, year = numeric.groups()
        rest = plain.replace(numeric[0], " ", 1)
        year = year if len(year) == 4 else f"20{year}"
        spellings = {"dmy": f"{year}-{second}-{first} {rest}", "mdy": f"{year}-{first}-{second} {rest}"}
    found = {order: moment for order, spelling in spellings.items() if (moment := _parse(spelling, text))}
    if not found:
        raise not_a_time(text)
    return found


def has_short_year(text: str) -> bool:
    return re.match(r"\s*[0-9]{2}[-/.][0-9]{1,2}[-/.][0-9]{2}(?![0-9])", text) is not None


def not_a_time(value: object) -> BadValue:
    return BadValue(f"the time {quote(value)} is not understood; ISO 8601, as in 2026-07-03T14:05:09Z, always is")


def no_time_of_day(value: object) -> BadValue:
    return BadValue(f"{quote(value)} is a date with no time of day, so reads before and after it cannot be told apart")


def _for_dateutil(text: str) -> str:
    """The text without the spellings that dateutil misreads or does not know."""
    if len(text) > 100:
        raise not_a_time(text)
    plain = " ".join(unaccented(text.replace("\u2212", "-")).upper().split())
    plain = _COMPACT.sub(lambda parts: "{}-{}-{} {}:{}:{}".format(*parts.groups("00")), plain)
    plain = re.sub(r"(?<![A-Z])([AP])\.? ?M\b\.?", r" \1M ", plain)
    # An offset needs no name beside it, and dateutil would reverse the sign of GMT-0300.
    return re.sub(r"GMT|UTC|\(.*\)|\[.*\]", "", plain) if _OFFSET.search(plain) else plain


def _parse(spelling: str, text: str) -> datetime | None:
    """None unless the spelling is a whole, real date and time."""

    def zone(name: str | None, seconds: int | None) -> timezone | None:
        if name not in (None, "UTC", "GMT"):
            raise BadValue(
                f"the zone in {quote(text)} is an abbreviation, and those are not unique; write an offset, "
                "or leave it out and set timezone in the protocol"
            )
        return None if seconds is None else timezone(timedelta(seconds=seconds))

    with suppress(ValueError, ArithmeticError):
        # dateutil takes a missing year, month or day from the default, so two defaults show that one is missing.
        moment, again = (
            parser.parser(_VOCABULARY).parse(spelling, default, tzinfos=zone) for default in _DEFAULT_DATES
        )
        if moment == again:
            return moment
    return None


# The years 2000 to 2099: narrow enough that a number's size tells its unit.
_EPOCH_SECONDS = (946_684_800, 4_102_444_800)
_SERIAL_DAYS = (36_526, 73_051)
_YEAR_3000 = 32_503_680_000_000
_NUMBER = re.compile(r"([0-9]{1,20})(?:[.,]([0-9]{1,20}))?(?:[eE]\+?([0-9]{1,2}))?")
_ORDER_NAMES = {"dmy": "day first", "mdy": "month first"}


def epoch_millis(number: float) -> int | None:
    """None unless the number is an epoch in seconds, milliseconds, microseconds or nanoseconds."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if _EPOCH_SECONDS[0] * per_second <= number < _EPOCH_SECONDS[1] * per_second:
            if isinstance(number, int):
                return number * 1000 // per_second
            # A float lies a hair below the decimal that was meant, so flooring it at once would lose 1 ms.
            seconds, rest = divmod(number, per_second)
            return int(seconds) * 1000 + round(rest * 10**6 / per_second) // 1000
    return None


class TimeColumn:
    """`column` gives all the log's times, for when one date's order has to be learnt from the others."""

    def __init__(
        self, settings: LogSettings, timezone: str, column: Callable[[], Iterable[object]], *, from_1904: bool = False
    ) -> None:
        self._settings, self._timezone, self._column = settings, timezone, column
        self._day_zero = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)
        self.assumptions: dict[str, None] = {}
        """Clauses for the user, each once."""

    def millis(self, value: object) -> int:
        """The time in a cell. Raises `BadValue` if it holds none, and `Ambiguous` if it could be either of two."""
        if isinstance(value, str):
            millis = self._from_text(value.strip())
        elif is_nothing(value):
            raise BadValue("it has no time")
        elif isinstance(value, int | float | Decimal):
            millis = self._from_number(float(value) if isinstance(value, Decimal) else value)
        elif isinstance(value, datetime):
            self._refuse_half_converted(value)
            millis = self._from_moment(value)
        else:
            raise no_time_of_day(value) if isinstance(value, date) else not_a_time(value)
        if not 0 <= millis < _YEAR_3000:
            raise BadValue(f"the time {quote(value)} is out of range")
        return millis

    def _from_text(self, text: str) -> int:
        # Without these checks `fromisoformat` reads a bare date as midnight, and a date's offset as its time.
        if text[13:14] == ":" and text[10] in "T ":
            try:
                return self._from_moment(datetime.fromisoformat(text))
            except ValueError:
                pass
        if not text:
            raise BadValue("it has no time")
        if number := _NUMBER.fullmatch(text):
            whole, fraction, exponent = number.groups()
            if exponent and len(whole) + len(fraction or "") < 10:
                raise BadValue(f"the time {quote(text)} was rounded by a spreadsheet")
            return self._from_number(float(text.replace(",", ".")) if fraction or exponent else int(whole))
        return self._from_moment(self._choose(readings(text), text))

    def _from_number(self, number: float) -> int:
        if (millis := epoch_millis(number)) is not None:
            return millis
        if _SERIAL_DAYS[0] <= number < _SERIAL_DAYS[1]:
            if number == int(number):
                raise no_time_of_day(number)
            self.assumptions[f"numbers were read as spreadsheet dates, in days since {self._day_zero.date()}"] = None
            return self._from_moment(self._day_zero + timedelta(milliseconds=round(number * DAY)))
        if isinstance(number, int) and 0 < number < 10**14:
            return self._from_moment(readings(str(number))[None])
        raise not_a_time(number)

    def _from_moment(self, moment: datetime) -> int:
        if moment.tzinfo is not None:
            return to_millis(moment)
        self.assumptions[f"times with no offset were read in {self._timezone}, the protocol's timezone"] = None
        earlier, later = sorted(to_millis(moment.replace(tzinfo=self._zone, fold=fold)) for fold in (0, 1))
        if earlier != later and self._settings.clock_change is None:
            raise Ambiguous(
                f"the local time {moment} falls in a clock change in {self._timezone}. "
                'Set log.clock_change to "earlier" or "later", or correct timezone.'
            )
        return later if self._settings.clock_change == "later" else earlier

    def _choose(self, readings: dict[Order | None, datetime], text: str) -> datetime:
        if None in readings:
            return readings[None]
        if stated := self._settings.date_order:
            if stated not in readings:
                raise Ambiguous(f'{quote(text)} is no date under log.date_order = "{stated}". Correct one of them.')
            return readings[stated]
        if len(self._orders) > 1:
            raise Ambiguous(
                f"{quote(text)} is one of a column whose dates are day first in some rows and month first in others. "
                "Write them all one way, and state it in log.date_order."
            )
        if len(self._orders) == 1 and (order := next(iter(self._orders))) in readings:
            self.assumptions[f"dates were read {_ORDER_NAMES[order]}, the only order that fits them all"] = None
            return readings[order]
        if len(readings) == 2 and readings["dmy"] == readings["mdy"]:
            return readings["dmy"]
        raise Ambiguous(f'the order of the date {quote(text)} is ambiguous. Set log.date_order to "dmy" or "mdy".')

    def _refuse_half_converted(self, moment: datetime) -> None:
        """A spreadsheet in the other locale swaps day and month where it can, and leaves the rest as text."""
        if moment.day <= 12 and moment.day != moment.month and self._orders:
            raise Ambiguous(
                f"{moment} is a date cell in a column where other dates stayed text, so a spreadsheet may have "
                "swapped its day and month. Use the original file, or import that column as text."
            )

    @cached_property
    def _orders(self) -> set[Order]:
        """The orders that some date in the column proves. 14/07/26 proves none: its year may come first."""
        proved: set[Order] = set()
        for text in self._column():
            if not isinstance(text, str):
                continue
            try:
                order, *others = readings(text)
            except BadValue:
                continue
            if order and not others and not (order == "dmy" and has_short_year(text)):
                proved.add(order)
        return proved

    @cached_property
    def _zone(self) -> ZoneInfo:
        try:
            return ZoneInfo(self._timezone)
        except (KeyError, ValueError, OSError):
            raise InputError(
                f'The protocol\'s timezone {quote(self._timezone)} is unknown. Use a name such as "Europe/Madrid".'
            ) from None
