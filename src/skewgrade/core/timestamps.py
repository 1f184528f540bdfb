"""Reading an instant as people and programs spell it.

nbgrader's own parser takes `-0800` for 800 seconds, and dateutil turns the sign of `UTC+2` round
and ignores a zone that it does not know. So the zone is read here, and the rest by dateutil.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser

from skewgrade.core.errors import SkewgradeError

EXAMPLE = "2027-01-15 23:59 America/Los_Angeles"
# CST, IST and BST are left out: each names several zones.
_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2}
_HOURS |= {"EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "HST": -10}
_OFFSET = r"(?:UTC|GMT)? ?([+-])(\d{1,2})(?::?([0-5]\d))?"
_CLOCK_AND_ZONE = re.compile(
    r"(?P<clock>(?:\d:\d\d(?::\d\d)?(?:[.,]\d+)?|T\d{4,6}|\d(?= ?[ap]\.?m\b))(?: ?[ap]\.?m\b\.?)?)"
    rf" ?(?P<zone>{_OFFSET}(?= |$)|[a-z][\w/+-]*)?",
    re.IGNORECASE,
)


def parse(text: str, zone: tzinfo | None = UTC) -> datetime:
    """The instant in UTC without a zone, as the gradebook keeps it.

    `zone` applies to a text that names none. Pass None to refuse such a text. A date without a
    year or a time of day is always refused, and so is one such as 01/02/2027.
    """
    text = " ".join(text.replace("\N{MINUS SIGN}", "-").split())

    def refuse(cause: str) -> SkewgradeError:
        return SkewgradeError(f"{text[:60]!r} {cause}. Write it like {EXAMPLE}.")

    found = _CLOCK_AND_ZONE.search(text) if len(text) < 100 else None
    if not found:
        raise refuse("is not a date with a time of day")
    local = _local(f"{text[: found.end('clock')]} {text[found.end() :]}")
    if isinstance(local, str):
        raise refuse(local)
    if found["zone"]:
        zone = find_zone(found["zone"])
    if zone is None:
        raise refuse("names no time zone")
    instant = local.replace(tzinfo=zone)
    if instant.utcoffset() != instant.replace(fold=1).utcoffset():
        raise refuse(f"falls in a change of the clocks in {zone}, so it needs an offset from UTC")
    return instant.astimezone(UTC).replace(tzinfo=None)


def find_zone(name: str) -> tzinfo:
    """A zone by its name (`Europe/Berlin`), its offset (`-0800`) or a clear abbreviation."""
    offset = re.fullmatch(_OFFSET, name, re.IGNORECASE)
    if offset and int(offset[2]) <= 14:
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(span if offset[1] == "+" else -span)
    if name.upper() in _HOURS:
        return timezone(timedelta(hours=_HOURS[name.upper()]))
    if name.lower() in _zone_names():
        return ZoneInfo(_zone_names()[name.lower()])
    raise SkewgradeError(
        f"{name!r} is not the name of one time zone. "
        "Give a name such as America/Chicago, or an offset such as -0600."
    )


def spell(instant: datetime) -> str:
    """An instant in UTC, as nbgrader writes it in timestamp.txt."""
    return f"{instant:%Y-%m-%d %H:%M:%S.%f} UTC"


def _local(text: str) -> datetime | str:
    """The date and time on the clock, or why there is none."""
    stray = [word for word in re.findall(r"[A-Z]{3,}", text) if not _is_date_word(word)]
    if stray or re.search(r" [+-]\d|\d ?(Z|UTC|GMT)\b", text):
        return "has a time zone that does not stand once, just after the time of day"
    one: datetime
    try:
        # Whatever the text leaves out comes from the default, and so differs between the two.
        one, other = (
            parser.parse(text, default=datetime(year, month, month), ignoretz=True)
            for year, month in ((2000, 1), (2004, 3))
        )
        swapped = parser.parse(text, default=one, dayfirst=True, ignoretz=True)
    except (ValueError, ArithmeticError):
        return "is not a date with a time of day"
    if one != other or str(one.year) not in text or not 1970 <= one.year < 9999:
        return "needs a day, a month and a year of four digits"
    if one != swapped and not re.match(r"\D*\d{4}", text):
        return f"may mean {one.day} {one:%B} or {swapped.day} {swapped:%B}"
    return one


def _is_date_word(word: str) -> bool:
    words = parser.parserinfo()
    return words.month(word) is not None or words.weekday(word) is not None


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name}
