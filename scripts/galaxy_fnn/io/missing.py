"""Find the codes that stand for a missing value in a column: numbers such as -999, and recurring words."""

import re
from collections import Counter

import numpy as np

from galaxy_fnn.io.numbers import ParsedNumbers
from galaxy_fnn.io.parsing import NUMERIC_MISSING_VALUES, Categories, normalize_key

# Nines, and their neighbors with which surveys tell reasons apart.
NUMERIC_CODES = frozenset(
    {
        sign * float("9" * digits + decimals)
        for sign in (1, -1)
        for digits in range(2, 11)
        for decimals in ("", ".9", ".99")
    }
    | {sign * float(code) for sign in (1, -1) for code in (777, 888, 997, 998, 7777, 8888, 9997, 9998)}
    | {-9.0, -77.0, -88.0, -97.0, -98.0}
)
MIN_CODE_DISTANCE = 5  # from the other values, in widths of their range
MIN_OTHER_VALUES = 8
MIN_ISOLATED_DISTANCE = 20  # from the median, in widths of the central 90%
MAX_WORD_CODES = 5
MAX_MIXED_LEVELS = 30


def find_numeric_codes(values: np.ndarray) -> list[float]:
    """A code must lie far outside the other values, or be negative where none of them is."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low not in NUMERIC_CODES and high not in NUMERIC_CODES:
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_candidate = np.isin(distinct, list(NUMERIC_CODES))
    others = distinct[~is_candidate]
    if len(others) < 2 or counts[~is_candidate].sum() < MIN_OTHER_VALUES:
        return []
    low, high = others[0], others[-1]
    return [
        float(code)
        for code, count in zip(distinct[is_candidate], counts[is_candidate], strict=True)
        if is_evident_code(code, low, high)
        or (count >= 3 and _is_distant(code, low, high))
        or (count >= 2 and not -99 < code < 999 and _is_distant(code, low, high, widths=1))
        or (count >= 2 and code < 0 <= low)
    ]


def is_evident_code(code: float, low: float, high: float) -> bool:
    """Whether one occurrence is enough, beside values from `low` to `high`. Sparse counts reach 99 by chance."""
    return bool((_is_distant(code, low, high) and not 0 < code < 999) or (code <= -999 and low >= 0))


def _is_distant(code: float, low: float, high: float, widths: float = MIN_CODE_DISTANCE) -> bool:
    return bool(max(low - code, code - high) > widths * (high - low) > 0)


def find_isolated_values(values: np.ndarray) -> np.ndarray:
    """Return a mask of a few values that lie extremely far from a compact rest, as typing errors do."""
    none = np.zeros(len(values), bool)
    if np.count_nonzero(~np.isnan(values)) < 30:
        return none
    low, median, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    if max(high - median, median - low) >= 4 * min(high - median, median - low):  # skewed values have long tails
        return none
    distances = np.abs(values - median) / (high - low)
    mask = distances > MIN_ISOLATED_DISTANCE
    return mask if mask.sum() <= 3 and not (distances[~mask] > 2).any() else none


def find_word_codes(column: Categories, parsed: ParsedNumbers) -> list[str]:
    """Return the keys of the words among numbers that mean "not measured": known ones, and any that recur."""
    numbers = parsed.values[~np.isnan(parsed.values)]
    words: Counter[str] = Counter()
    for code, count in Counter(column.codes[np.isnan(parsed.values) & (column.codes >= 0)].tolist()).items():
        words[normalize_key(column.spellings[code])] += count
    distinct = np.unique(numbers)
    # Chromosomes 1 to 22 with X and Y are not measurements.
    is_varied = len(distinct) > MAX_MIXED_LEVELS or len(distinct) >= max(10, 0.75 * len(numbers))
    is_measurement = is_varied or (len(distinct) >= 5 and (distinct % 1).any())
    unknown = {word: count for word, count in words.items() if word not in NUMERIC_MISSING_VALUES}
    if not len(numbers) or (unknown and not is_measurement) or len(unknown) > MAX_WORD_CODES:
        return []
    recurring = [word for word, count in unknown.items() if count > 1 and not re.search(r"\d", word)]
    return recurring + [word for word in words if word not in unknown and (is_measurement or word != "none")]


def parse_code_list(text: str | None) -> frozenset[str]:
    """Return the keys of the values that the user listed."""
    return frozenset(key for part in re.split("[,;]", text or "") if (key := normalize_key(part.strip(" \"'"))))


def convert_numeric_codes(keys: frozenset[str]) -> list[float]:
    return [float(key) for key in keys if re.fullmatch(r"[+-]?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?", key)]
