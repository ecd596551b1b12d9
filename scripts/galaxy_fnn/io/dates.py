"""Parse dates and times in their usual spellings, as days since 1970."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.io.columns import match_pattern, to_numpy

_TIME = r"(,?[ T]\d{1,2}:\d\d.*)?$"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_FIRST = r"^\d{4}([-/.])\d{1,2}[-/.]\d{1,2}" + _TIME + r"|^(19|20)\d\d-(0[1-9]|1[0-2])$"
YEAR_LAST = r"^(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)(?P<time>,?[ T]\d{1,2}:\d\d.*)?$"
MONTH_NAMED = (
    rf"(?i:^([a-z]{{3,9}},? )?(\d{{1,2}}(st|nd|rd|th|\.)?[ -]?{_MONTH}[ ,-]*(\d{{4}}|\d\d)"
    rf"|{_MONTH} \d{{1,2}}(st|nd|rd|th)?,? \d{{4}}|{_MONTH}[ -]\d{{4}}){_TIME})"
)
DATE = f"{YEAR_FIRST}|{YEAR_LAST}|{MONTH_NAMED}"
CLOCK_TIME = r"^(?P<hours>\d{1,3}):(?P<minutes>[0-5]\d)(:(?P<seconds>[0-5]\d(\.\d+)?))?( ?(?P<half>[aApP])\.?[mM]\.?)?$"
COMPACT = r"^(19|20)\d\d[01]\d[0-3]\d$"


def extract_day_and_month(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the two numbers before the year in cells such as 31/01/2024, and 0 for other cells."""
    numbers = np.zeros((2, len(text)), np.int8)
    mask = match_pattern(text, YEAR_LAST)
    parts = pc.extract_regex(text.filter(mask), YEAR_LAST)
    numbers[:, mask] = [to_numpy(parts.field(name).cast(pa.int8())) for name in ("first", "second")]
    return numbers[0], numbers[1]


def move_year_first(text: pa.Array, order: str | None) -> pa.Array:
    """Respell the dates whose meaning depends on `order` or on a century. Two-digit years are 1950 to 2049."""
    for short_year, full_year in ((r"([0-4]\d)", r"\120\2\3"), (r"([5-9]\d)", r"\119\2\3")):
        pattern = rf"^(\d\d?[-/.]\d\d?[-/.]|\d\d?\.?[ -]?[A-Za-z]{{3,9}}\.?[ ,-]*){short_year}($|[ ,T])"
        text = pc.replace_substring_regex(text, pattern, full_year)
    return pc.replace_substring_regex(text, YEAR_LAST, r"\3-\2-\1\4" if order == "day_first" else r"\3-\1-\2\4")


def parse_hours(spelling: str) -> float:
    """Return the hours of a clock time or duration, and NaN for other text."""
    if not (match := re.search(CLOCK_TIME, spelling.strip())):
        return np.nan
    hours = int(match["hours"])
    if half := match["half"]:
        hours = hours % 12 + (12 if half in "pP" else 0)
    return hours + int(match["minutes"]) / 60 + float(match["seconds"] or 0) / 3600


def parse_days(spellings: pa.Array, order: str | None) -> np.ndarray:
    """Return days since 1970 (in UTC where a zone is given), and NaN for what is not a date."""
    import pandas as pd

    text = move_year_first(pc.utf8_trim_whitespace(spellings), order)
    # pandas would read GMT+2 as POSIX does, as two hours behind, and would swap an impossible month with the day.
    text = pc.replace_substring_regex(text, r"\s*(?:GMT|UTC)\s?([+-]\d)", r" \1")
    is_date = match_pattern(text, f"{DATE}|{COMPACT}") & ~match_pattern(text, r"^\d{4}[-/.](1[3-9]|[2-9]\d)")
    dates = pd.Series(pc.if_else(is_date, text, None).to_pandas())
    days = np.full(len(dates), np.nan)
    for date_format in ("ISO8601", "mixed"):  # the first is a hundred times as fast
        unparsed_mask = np.isnan(days)
        times = pd.to_datetime(dates[unparsed_mask], format=date_format, errors="coerce", utc=True)
        days[unparsed_mask] = (times.dt.as_unit("ms") - pd.Timestamp(0, tz="UTC", unit="ms")) / pd.Timedelta(days=1)
    return days
