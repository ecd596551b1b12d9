"""Parse numbers in the notations that people and spreadsheets write."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.io.columns import contains_character, match_pattern, to_numpy
from galaxy_fnn.io.parsing import NUMERIC_MISSING_VALUES

_EXPONENT = r"([eE][+-]?\d+)?$"
POINT_NUMBER = r"^[+-]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)" + _EXPONENT
COMMA_NUMBER = r"^[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d+)?|,\d+)" + _EXPONENT
AMBIGUOUS_NUMBER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # its mark could separate decimals or thousands
_REWRITES = [
    ("−", "-"),
    (r"^[<>≤≥]=?\s?([+-]?[\d.,])", r"\1"),
    (r"^([+-]?)[$€£¥]\s?|\s?[$€£¥%]$", r"\1"),
    (r"^\([$€£¥]?([\d.,' ]+)\)$", r"-\1"),
    (r"^([\d.,' ]+)-$", r"-\1"),
]
_SPACED_THOUSANDS = r"^[+-]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$"
_COMMON_MISSING_VALUES = pa.array(["", "NA", "N/A", "#N/A", "null", "NULL"])
_MISSING_VALUES = pa.array(sorted(NUMERIC_MISSING_VALUES))


@dataclass(frozen=True)
class ParsedNumbers:
    values: np.ndarray  # float64; NaN for missing and invalid cells
    invalid_mask: np.ndarray  # cells that are neither a number nor a missing value
    ambiguous_mask: np.ndarray | None = None  # cells such as 1,234, if nothing shows the decimal mark
    limit_mask: np.ndarray | None = None  # cells such as <0.05


def wrap_numbers(values: np.ndarray) -> ParsedNumbers:
    infinite_mask = np.isinf(values)
    return ParsedNumbers(np.where(infinite_mask, np.nan, values) if infinite_mask.any() else values, infinite_mask)


def parse_plain_numbers(text: pa.Array, get_mark: Callable[[], str | None]) -> np.ndarray | None:
    """The fast path, for a column that holds only numbers and missing values as programs write them."""
    # Arrow is slow to fail, so a long column is first tried on its head.
    preparations: list[Callable[[pa.Array], pa.Array]] = [lambda cells: cells, _replace_missing_with_null]
    for prepare in preparations:
        may_succeed = len(text) <= 1000 or _cast_to_float(prepare(text[:200])) is not None
        if may_succeed and (values := _cast_to_float(prepare(text))) is not None:
            return values if not contains_character(text, b".") or get_mark() == "point" else None
    return None


def parse_numbers(text: pa.Array, get_mark: Callable[[], str | None]) -> ParsedNumbers:
    """`get_mark` returns `point`, `comma` or None. It only decides cells such as 1.234; all others show their own mark.

    A cell below a detection limit, such as <0.05, is half the limit. One above a limit is the limit.
    """
    stripped = strip_notation(text)
    fits_point, fits_comma = match_pattern(stripped, POINT_NUMBER), match_pattern(stripped, COMMA_NUMBER)
    fits_both = fits_point & fits_comma & match_pattern(stripped, "[.,]")
    mark = get_mark() if fits_both.any() else "point"
    uses_comma = fits_comma & ~fits_point | (fits_both & (mark == "comma"))
    normalized = pc.replace_substring(stripped, ",", "")
    if uses_comma.any():
        swapped = pc.replace_substring(pc.replace_substring(stripped, ".", ""), ",", ".")
        normalized = pc.if_else(uses_comma, swapped, normalized)
    values = wrap_numbers(to_numpy(pc.if_else(fits_point | fits_comma, normalized, None).cast(pa.float64()))).values
    values = np.where(match_pattern(text, r"\d\pZ?[%％]\s*$"), values / 100, values)
    limit_mask = match_pattern(text, r"^\s*[<>≤≥]") & ~np.isnan(values)
    if limit_mask.any():
        values = np.where(match_pattern(text, r"^\s*[<≤]") & (values > 0), values / 2, values)
    missing_mask = to_numpy(pc.is_in(pc.utf8_lower(stripped), _MISSING_VALUES))
    return ParsedNumbers(values, np.isnan(values) & ~missing_mask, None if mark else fits_both, limit_mask)


def parse_with_both_marks(text: pa.Array) -> list[np.ndarray]:
    """Return the values with a decimal point, and those with a decimal comma."""
    return [parse_numbers(text, lambda: "point").values, parse_numbers(text, lambda: "comma").values]


def strip_notation(text: pa.Array) -> pa.Array:
    """Return the cells without currency and limit signs, brackets and spaces."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    text = pc.utf8_trim_whitespace(text)
    if match_pattern(text, r"[−$€£¥%('’<>≤≥]|\d[ -]").any():
        for pattern, replacement in _REWRITES:
            text = pc.replace_substring_regex(text, pattern, replacement)
        text = pc.if_else(match_pattern(text, _SPACED_THOUSANDS), pc.replace_substring_regex(text, "[ '’]", ""), text)
    return text


def _replace_missing_with_null(text: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(text, _COMMON_MISSING_VALUES), None, text)


def _cast_to_float(text: pa.Array) -> np.ndarray | None:
    try:
        return to_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
