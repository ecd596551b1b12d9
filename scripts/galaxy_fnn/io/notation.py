"""Infer a file's decimal marks and date orders from all of its cells, so that no value depends on its batch.

The first rows settle nearly every file. The rest is scanned, once, if a cell needs a decision that they leave open.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from galaxy_fnn.io import dates
from galaxy_fnn.io.columns import contains_character, get_untyped_text, is_typed, match_pattern
from galaxy_fnn.io.numbers import COMMA_NUMBER, POINT_NUMBER, strip_notation

HEAD_ROWS, HEAD_CELLS = 200, 100_000
MARKS = "point", "comma"

type Columns = Mapping[str, pa.Array]
type Evidence = defaultdict[str, Counter[str]]  # by column, the number of cells that have each property


@dataclass
class Notation:
    head: Columns
    read_all: Callable[[], Iterator[Columns]]
    mark_option: str = "auto"
    order_option: str = "auto"
    has_semicolons: bool = False  # the separator that goes with decimal commas
    stored_marks: Mapping[str, str] = field(default_factory=dict)  # by column, with "" for all others

    def __post_init__(self) -> None:
        row_count = min(HEAD_ROWS, max(10, HEAD_CELLS // len(self.head)))
        self.head = {name: pa.concat_arrays([column[:row_count]]) for name, column in self.head.items()}

    def get_plain_mark(self, name: str) -> str | None:
        """Return the mark for cells without commas. It takes no scan if the first rows prove the point."""
        return "point" if self._head_mark == "point" and self.mark_option != "comma" else self.get_mark(name)

    def get_mark(self, name: str) -> str | None:
        """Return `point`, `comma`, or None if both are plausible."""
        own = self._mark_evidence[name]
        marks = [mark for mark in MARKS if own[mark]]
        if self._head_mark == "point" and marks == ["comma"] and own["ambiguous point"]:
            marks = list(MARKS)  # such cells may have been read with the point, by `get_plain_mark`
        if len(marks) == 1:
            return marks[0]
        if self.mark_option != "auto":
            return self.mark_option
        if marks or len(self._file_marks) > 1:
            # People mix marks by hand. Then 1.234 is a decimal, like most cells of its column, or it is undecided.
            usual, other = sorted(MARKS, key=own.__getitem__, reverse=True)
            return usual if own[usual] > own[other] and not own[f"ambiguous {other}"] else None
        if mark := next(iter(self._file_marks), None) or self.stored_marks.get(name, self.stored_marks.get("")):
            return mark
        could_be_thousands = own["ambiguous comma"] or (own["ambiguous point"] >= 3 and own["hundreds"])
        return None if self.has_semicolons or could_be_thousands else "point"

    def get_all_marks(self) -> dict[str, str]:
        """Return what a model stores as `stored_marks`."""
        is_scanned = "_mark_evidence" in self.__dict__
        file_marks = self._file_marks if is_scanned else [self._head_mark]
        default = self.mark_option if self.mark_option != "auto" else next(iter(file_marks), None)
        marks = {"": default} if default else {}
        if is_scanned:
            names = [name for name, own in self._mark_evidence.items() if own.total() > own["hundreds"]]
            marks |= {name: mark for name in names if (mark := self.get_mark(name)) and mark != (default or "point")}
        return marks

    def get_date_order(self, name: str) -> str | None:
        """Return `day_first`, `month_first`, or None if no date in the file shows it."""
        if self.order_option != "auto":
            return self.order_option
        own = self._head_order_evidence[name] or self._order_evidence[name]
        if own:
            return own.most_common(1)[0][0]
        orders = {order for counts in self._order_evidence.values() for order in counts}
        return orders.pop() if len(orders) == 1 else None

    @cached_property
    def _head_mark(self) -> str | None:
        marks = _rank_marks(_count_cells([self.head], _classify_numbers))
        return marks[0] if len(marks) == 1 else None

    @cached_property
    def _mark_evidence(self) -> Evidence:
        return _count_cells(self.read_all(), _classify_numbers)

    @cached_property
    def _file_marks(self) -> list[str]:
        return _rank_marks(self._mark_evidence)

    @cached_property
    def _head_order_evidence(self) -> Evidence:
        return _count_cells([self.head], _classify_dates)

    @cached_property
    def _order_evidence(self) -> Evidence:
        return _count_cells(self.read_all(), _classify_dates)


def _rank_marks(evidence: Evidence) -> list[str]:
    """Return the marks that some cell proves, the most frequent first."""
    totals = {mark: sum(counts[mark] for counts in evidence.values()) for mark in MARKS}
    return sorted(filter(totals.get, MARKS), key=totals.__getitem__, reverse=True)


def _count_cells(
    batches: Iterator[Columns] | list[Columns], classify: Callable[[pa.Array], dict[str, np.ndarray]]
) -> Evidence:
    evidence: Evidence = defaultdict(Counter)
    for batch in batches:
        if not (names := [name for name, column in batch.items() if not is_typed(column)]):
            continue
        cells = pa.concat_arrays([get_untyped_text(batch[name]) for name in names])
        for key, mask in classify(cells).items():
            counts = mask.reshape(len(names), -1).sum(axis=1)
            for index in np.flatnonzero(counts):
                evidence[names[index]][key] += int(counts[index])
    return evidence


def _classify_numbers(cells: pa.Array) -> dict[str, np.ndarray]:
    stripped = strip_notation(cells)
    fits_point, fits_comma = match_pattern(stripped, POINT_NUMBER), match_pattern(stripped, COMMA_NUMBER)
    fits_both = fits_point & fits_comma
    masks = {"point": fits_point & ~fits_comma, "comma": fits_comma & ~fits_point}
    masks["ambiguous point"] = fits_both & match_pattern(stripped, r"\.")
    masks["hundreds"] = match_pattern(stripped, r"^-?[1-9]\d\d$")
    if contains_character(stripped, b","):
        masks["ambiguous comma"] = fits_both & match_pattern(stripped, ",")
    return masks


def _classify_dates(cells: pa.Array) -> dict[str, np.ndarray]:
    first, second = dates.extract_day_and_month(pc.utf8_trim_whitespace(cells))
    return {"day_first": (first > 12) & (second <= 12), "month_first": (second > 12) & (first <= 12)}
