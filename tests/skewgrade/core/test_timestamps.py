from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skewgrade.core import timestamps
from skewgrade.core.errors import SkewgradeError

INSTANT = datetime(2027, 1, 16, 7, 59)


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-15 23:59:00 -0800",
        "2027-01-15T23:59:00-08:00",
        "20270115T235900-0800",
        "2027-01-15 23:59:00.000000 PST",
        "2027-01-15 23:59 america/los_angeles",
        "2027-01-15 23:59 UTC-8",
        "2027-01-16 13:29 +05:30",
        "2027-01-16 10:59:00.000000 +03",
        "2027-01-16T07:59:00Z",
        " 2027/01/16  07:59\n",
        "16.01.2027 08:59 CET",
        "1/15/2027 11:59 PM PST",
        "January 15, 2027 at 11:59pm -0800",
        "Fri, 15 Jan 2027 23:59:00 -0800",
        "Sat Jan 16 07:59:00 UTC 2027",
    ],
)
def test_spellings(text):
    assert timestamps.parse(text) == INSTANT


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a date"),
        ("2027-01-15", "time of day"),
        ("2027-02-30 12:00", "not a date"),
        ("23:59 UTC", "needs a day"),
        ("15 January 23:59", "needs a day"),
        ("01/02/27 12:00", "four digits"),
        ("01/02/2027 12:00", "may mean 2 January or 1 February"),
        ("2027-01-15 23:59 CST", "one time zone"),
        ("2027-01-15 23:59 Mars/Olympus", "one time zone"),
        ("2027-01-15 23:59 +9900", "one time zone"),
        ("23:59 2027-01-15 PST", "just after the time"),
        ("2027-01-15 23:59 (PST)", "just after the time"),
        ("2027-03-14 02:30 America/New_York", "change of the clocks"),
        ("2027-11-07 01:30 America/New_York", "change of the clocks"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(SkewgradeError, match=cause):
        timestamps.parse(text)


def test_a_zone_can_be_supplied_or_demanded():
    assert timestamps.parse("2027-01-16 08:59", timestamps.find_zone("Europe/Berlin")) == INSTANT
    with pytest.raises(SkewgradeError, match="names no time zone"):
        timestamps.parse("2027-01-16 08:59", zone=None)


@settings(derandomize=True, deadline=None)
@given(st.datetimes(datetime(1971, 1, 1), datetime(2200, 1, 1)), st.integers(-48, 56))
def test_any_instant_at_any_offset(instant, quarters):
    local = instant.replace(tzinfo=UTC).astimezone(timezone(timedelta(minutes=15 * quarters)))
    for text in (local.isoformat(), f"{local:%Y-%m-%d %H:%M:%S.%f %z}", timestamps.spell(instant)):
        assert timestamps.parse(text, zone=None) == instant
