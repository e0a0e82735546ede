from datetime import UTC, datetime

import pytest

from memcurve_workloads.files.times import parse_time, rfc3339


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-13T14:30:00Z",
        "2025-04-13 14:30",
        "2025-04-13t14:30z",
        "2025-04-13T16:30:00+02:00",
        "2025-04-13 11:30:00 -0300",
        "2025-04-13 15:30:00+01",
        "2025-04-13 14:30:00.000 UTC",
        "20250413T143000Z",
        "2025/04/13 (Sun) 14:30",
        "13/04/2025 14:30",
        "4/13/2025 2:30:00 PM",
        "13.04.2025, 14:30",
        "2:30 pm on 13 April, 2025",
        "April 13th, 2025 at 2:30\u202fp.m.",
        "13-Apr-25 14:30",
        "Sun, 13 Apr 2025 14:30:00 GMT",
        "Sun Apr 13 14:30:00 2025",
        "1744554600",
        "1744554600.0",
        "1744554600000",
        "1744554600000000",
        "1744554600000000000",
    ],
)
def test_common_spellings_give_the_same_moment(text):
    assert parse_time(text, None) == datetime(2025, 4, 13, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2025-04-13T21:30:00-07:00", "Sun, 13 Apr 2025 9:30 pm -0700"])
def test_an_evening_keeps_its_offset_and_so_its_day(text):
    assert rfc3339(parse_time(text, None)) == "2025-04-13T21:30:00-07:00"


@pytest.mark.parametrize(
    ("text", "day_first", "expected"),
    [
        ("03/04/2025", True, "2025-04-03T00:00:00Z"),
        ("03/04/2025", False, "2025-03-04T00:00:00Z"),
        ("3.4.25", True, "2025-04-03T00:00:00Z"),
        ("04/04/2025", None, "2025-04-04T00:00:00Z"),
        ("2025-03-04", True, "2025-03-04T00:00:00Z"),
        ("20250304", None, "2025-03-04T00:00:00Z"),
        ("4 Sept 1999 12 am", None, "1999-09-04T00:00:00Z"),
        ("2025/03/04 12:00:01.25 pm", None, "2025-03-04T12:00:01.250000Z"),
    ],
)
def test_day_first_decides_only_what_the_date_leaves_open(text, day_first, expected):
    assert rfc3339(parse_time(text, day_first)) == expected


@pytest.mark.parametrize(
    ("text", "day_first", "cause"),
    [
        ("03/04/2025", None, "set day_first"),
        ("13/04/25", None, "set day_first"),
        ("04/13/2025", True, "read as with --day-first"),
        ("2025-02-30", None, "no real date"),
        ("2025-04-13 14:30 pm", None, "no real date"),
        ("0001-01-01T00:00:00+05:00", None, "no real date"),
        ("45720", None, "no Unix time"),
        ("202504131430", None, "no Unix time"),
        ("2025-04-13 14:30 CST", None, "not a date"),
        ("2025-04-13 14.30", None, "not a date"),
        ("14:30", None, "not a date"),
        ("April 2025", None, "not a date"),
        ("yesterday", None, "not a date"),
    ],
)
def test_an_unclear_time_is_refused(text, day_first, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text, day_first)
