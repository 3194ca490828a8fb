"""Timestamps and durations, to the nanosecond."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal

from krender.expr.functions.conversions import shortest
from krender.expr.functions.operators import divide
from krender.expr.functions.registry import declare
from krender.expr.values import EvaluationError, Opaque, checked_int

_SECOND = 10**9
_UNITS = {"ns": 1, "us": 10**3, "\xb5s": 10**3, "\u03bcs": 10**3, "ms": 10**6, "s": _SECOND}
_UNITS |= {"m": 60 * _SECOND, "h": 3600 * _SECOND}
_AMOUNT = rf"([0-9]++\.?[0-9]*+|\.[0-9]++)({'|'.join(_UNITS)})"
_RFC3339 = r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62135596800, 253402300799


def _decimal(amount: int, unit: int) -> str:
    return f"{(Decimal(amount) / unit).normalize():f}"


@dataclass(frozen=True, order=True)
class Duration(Opaque):
    kind = "duration"
    nanos: int

    def __post_init__(self) -> None:
        checked_int(self.nanos)

    def __bool__(self) -> bool:
        return self.nanos != 0

    def to_json(self) -> str:
        sign, size = "-" * (self.nanos < 0), abs(self.nanos)
        if 0 < size < _SECOND:
            unit = "ns" if size < 10**3 else "\xb5s" if size < 10**6 else "ms"
            return f"{sign}{_decimal(size, _UNITS[unit])}{unit}"
        minutes, rest = divmod(size, _UNITS["m"])
        hours = f"{minutes // 60}h" * (minutes >= 60)
        return f"{sign}{hours}{f'{minutes % 60}m' * (minutes > 0)}{_decimal(rest, _SECOND)}s"


@dataclass(frozen=True, order=True)
class Timestamp(Opaque):
    kind = "timestamp"
    nanos: int
    zone: tzinfo = field(default=UTC, compare=False)

    def __post_init__(self) -> None:
        if not _FIRST_SECOND <= self.nanos // _SECOND <= _LAST_SECOND:
            raise EvaluationError("timestamp overflow")

    def moment(self, zone: tzinfo) -> datetime:
        try:
            return (_EPOCH + timedelta(microseconds=self.nanos // 1000)).astimezone(zone)
        except OverflowError:
            raise EvaluationError("timestamp overflow") from None

    def __str__(self) -> str:
        text = self.moment(self.zone).isoformat(timespec="seconds")
        fraction = f".{self.nanos % _SECOND:09d}".rstrip("0").rstrip(".")
        return text[:19] + fraction + text[19:].replace("+00:00", "Z")

    def in_utc(self) -> str:
        return str(Timestamp(self.nanos))

    def to_json(self) -> str:
        return str(Timestamp(self.nanos // _SECOND * _SECOND))


@declare("duration(string) -> duration")
def parse_duration(text: str) -> Duration:
    if not re.fullmatch(rf"[+-]?(0|({_AMOUNT})+)", text):
        raise EvaluationError("a duration is not written like 1h30m")
    size = sum(int(Decimal(amount) * _UNITS[unit]) for amount, unit in re.findall(_AMOUNT, text))
    return Duration(-size if text.startswith("-") else size)


@declare("timestamp(string) -> timestamp")
def _parse_timestamp(text: str) -> Timestamp:
    match = re.fullmatch(_RFC3339, text, re.ASCII)
    try:
        moment = datetime.fromisoformat(match[1] + match[3] if match else "")
    except ValueError:
        raise EvaluationError("a timestamp is not written like 2024-01-31T12:00:00Z") from None
    assert match and moment.tzinfo
    seconds = (moment - _EPOCH) // timedelta(seconds=1)
    return Timestamp(seconds * _SECOND + int((match[2] or "")[:9].ljust(9, "0")), moment.tzinfo)


def parse_stored_time(text: str) -> Timestamp:
    """A field of the format `date-time` or `date`."""
    return _parse_timestamp(text if "T" in text else f"{text}T00:00:00Z")


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        if match := re.fullmatch(r"([+-]?)([0-9]+):([0-9]+)", name):
            offset = timedelta(hours=int(match[2]), minutes=int(match[3]))
            return timezone(-offset if match[1] == "-" else offset)
        return UTC if name in ("", "UTC") else ZoneInfo(name)
    except (KeyError, ValueError, OSError, OverflowError):
        raise EvaluationError("unknown time zone") from None


def _declare_part(name: str, part: Callable[[datetime], int], unit: str = "") -> None:
    @declare(f"<timestamp>.{name}() -> int", f"<timestamp>.{name}(string) -> int")
    def of_timestamp(time: Timestamp, zone: str = "UTC") -> int:
        return part(time.moment(_zone(zone)))

    if unit:
        declare(f"<duration>.{name}() -> int")(lambda span: divide(span.nanos, _UNITS[unit]))


_declare_part("getFullYear", lambda moment: moment.year)
_declare_part("getMonth", lambda moment: moment.month - 1)
_declare_part("getDayOfYear", lambda moment: moment.timetuple().tm_yday - 1)
_declare_part("getDayOfMonth", lambda moment: moment.day - 1)
_declare_part("getDate", lambda moment: moment.day)
_declare_part("getDayOfWeek", lambda moment: moment.isoweekday() % 7)
_declare_part("getHours", lambda moment: moment.hour, "h")
_declare_part("getMinutes", lambda moment: moment.minute, "m")
_declare_part("getSeconds", lambda moment: moment.second, "s")
_declare_part("getMilliseconds", lambda moment: moment.microsecond // 1000, "ms")

declare("timestamp(int) -> timestamp")(lambda seconds: Timestamp(seconds * _SECOND))
declare("int(timestamp) -> int")(lambda time: time.nanos // _SECOND)
declare("int(duration) -> int")(lambda span: span.nanos)
declare("string(timestamp) -> string")(str)
declare("string(duration) -> string")(
    lambda span: shortest(span.nanos / _SECOND, range(-400, 400)) + "s"
)
declare("+(duration, duration) -> duration")(lambda a, b: Duration(a.nanos + b.nanos))
declare("+(timestamp, duration) -> timestamp")(lambda a, b: Timestamp(a.nanos + b.nanos, a.zone))
declare("+(duration, timestamp) -> timestamp")(lambda a, b: Timestamp(a.nanos + b.nanos, b.zone))
declare("-(timestamp, duration) -> timestamp")(lambda a, b: Timestamp(a.nanos - b.nanos, a.zone))
declare("-(T, T) -> duration", each=("timestamp", "duration"))(
    lambda a, b: Duration(a.nanos - b.nanos)
)
