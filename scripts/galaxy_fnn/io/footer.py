"""Find the totals, statistics and footnotes below a table."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from galaxy_fnn.io.numbers import parse_with_both_marks
from galaxy_fnn.io.sniffing import Row, is_comment, is_text

TOTAL = re.compile(r"(((grand|sub|column) ?)?(totals?|gesamt|summe)\b):?", re.IGNORECASE)
STATISTICS: dict[str, list[Callable[[np.ndarray], float]]] = {
    "sum": [np.sum],
    "count|n": [len],
    "mean|average|avg|mittelwert|moyenne": [np.mean],
    "median": [np.median],
    "min|minimum": [np.min],
    "max|maximum": [np.max],
    r"sd|std|st\.? ?dev|std\.? dev": [np.std, lambda values: np.std(values, ddof=1)],
}


def count_footer_rows(last_rows: list[Row], read_columns: Callable[[], list[pa.Array]]) -> int:
    """`read_columns` returns the whole columns as text. It is only called to check a row such as "Max"."""
    count = 0
    while count < len(last_rows) - 1 and _has_footer_label(last_rows[-count - 1], last_rows[: -count - 1]):
        count += 1
    rows = last_rows[len(last_rows) - count :]
    # Max may be a dog, and SD a state. The footer starts at the first row that is certainly not a sample.
    columns: list[pa.Array] = []
    for index, row in enumerate(rows):
        if not (functions := _find_statistic(row)):
            return count - index
        columns = columns or read_columns()
        if _holds_statistic(row, functions, [column[: index - count] for column in columns]):
            return count - index
    return 0


def _find_label(row: Row) -> tuple[int, str]:
    return next(((index, cell.strip()) for index, cell in enumerate(row) if cell.strip()), (0, ""))


def _find_statistic(row: Row) -> list[Callable[[np.ndarray], float]]:
    label = _find_label(row)[1]
    return next((own for names, own in STATISTICS.items() if re.fullmatch(f"({names})[.:]?", label, re.I)), [])


def _has_footer_label(row: Row, rows_above: list[Row]) -> bool:
    position, label = _find_label(row)
    other_cells = [cell for cell in row[position + 1 :] if cell.strip()]
    if not other_cells:
        return position == 0 and (label.startswith("```") or (len(row) > 2 and is_comment(label)))
    if len(rows_above) < 2 or any(other[position].strip() == label for other in rows_above):
        return False  # a category with that name
    has_text = any(is_text(cell) and not TOTAL.fullmatch(cell) for cell in other_cells)
    return not has_text and bool(TOTAL.fullmatch(label) or _find_statistic(row))


def _holds_statistic(row: Row, functions: list[Callable[[np.ndarray], float]], columns: list[pa.Array]) -> bool:
    """Whether most of the row's numbers are that statistic of the cells above, to the digits that they show."""
    matches = []
    for cell, column in zip(row, columns, strict=True):
        readings = parse_with_both_marks(pa.concat_arrays([column, pa.array([cell])]))
        tolerance = 10.0 ** -len(re.findall(r"[.,](\d*)\D*$|$", cell)[0])
        results = [
            abs(function(values) - reading[-1]) < tolerance
            for reading in readings
            if not np.isnan(reading[-1]) and len(np.unique(values := _drop_nan(reading[:-1]))) > 1
            for function in functions
        ]
        matches += [any(results)] if results else []
    return sum(matches) > len(matches) / 2


def _drop_nan(values: np.ndarray) -> np.ndarray:
    return np.asarray(values[~np.isnan(values)])
