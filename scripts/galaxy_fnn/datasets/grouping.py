"""Find the rows that belong together, so that no split separates them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from galaxy_fnn.errors import Message
from galaxy_fnn.io.ids import holds_subjects
from galaxy_fnn.io.parsing import Categories
from galaxy_fnn.io.samples import Samples
from galaxy_fnn.io.table import Table
from galaxy_fnn.preprocessing.features.base import Values
from galaxy_fnn.tasks.base import Task

MIN_GROUPS = 3
MIN_DISTINCT_ROWS = 20
MAX_DISTINCT_RATIO = 0.7  # of distinct rows, to those after shuffling each column


@dataclass(frozen=True)
class Grouping:
    codes: np.ndarray | None = None
    column: str | None = None  # None for copies of a row

    def describe(self) -> list[Message]:
        if self.codes is None:
            return []
        count = len(np.unique(self.codes))
        if self.column:
            return [Message("grouped_by_subject", column=self.column, count=count)]
        return [Message("grouped_duplicates", count=len(self.codes) - count)]


def infer_groups(samples: Samples, columns: Iterable[np.ndarray], excluded: Collection[str]) -> Grouping:
    """Group by a repeating subject id or, failing that, by equal values in all `columns`.

    Measurements in `columns` are floats, and all else is integer codes.
    """
    return _find_subjects(samples, excluded) or Grouping(find_duplicate_rows(columns, len(samples)))


def read_groups(table: Table, name: str) -> np.ndarray:
    """A row without a value is a group of its own."""
    column = table.parse_categories(name).merge_spellings()
    return np.where(column.codes >= 0, column.codes, len(column.spellings) + np.arange(len(column)))


def get_row_keys(values: Iterable[Values], y: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the `columns` of `infer_groups` for features and targets."""
    yield from (column.codes if isinstance(column, Categories) else column for column in values)
    yield from (np.unique(target, return_inverse=True)[1] for target in y.T)


def compute_association(task: Task, y: np.ndarray, codes: np.ndarray) -> float:
    """Return the largest fraction of the variance of a target or class indicator that a few level means explain."""
    sample = slice(None, None, len(codes) // 5_000 + 1)
    targets, indicators = task.to_dense(y[sample]).astype(float), codes[sample, None] == np.unique(codes[sample])
    targets = np.nan_to_num(targets - task.compute_mean(y[sample]))
    explained = ((indicators.T @ targets) ** 2 / indicators.sum(axis=0)[:, None]).sum(axis=0)
    return float((explained / np.maximum((targets**2).sum(axis=0), 1e-300)).max())


def _find_subjects(samples: Samples, excluded: Collection[str]) -> Grouping | None:
    """Of several such columns, take the one with the fewest groups: patients rather than their samples."""
    candidates = {}
    for table in (samples.table, samples.labels) if samples.has_label_file else (samples.table,):
        for name in table.names:
            is_id = table is samples.table and name == samples.id_column and name not in table.schema.generated_names
            if name in excluded or not (is_id or holds_subjects(table, name)):
                continue
            if pc.count_distinct(table.get_text(name)).as_py() < len(table):
                codes = read_groups(table, name)
                if MIN_GROUPS <= (count := len(np.unique(codes))) < len(table):
                    candidates[count] = Grouping(codes, name)
    return candidates[min(candidates)] if candidates else None


def find_duplicate_rows(columns: Iterable[np.ndarray], row_count: int) -> np.ndarray | None:
    """Equal rows are copies only beside a float column with many values, and if shuffled columns give far fewer."""
    groups, shuffled_groups = np.zeros(row_count, int), np.zeros(row_count, int)
    max_value_count, column_count, rng = 0, 0, np.random.default_rng(0)
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        column_count += 1
        if column.dtype.kind == "f":
            max_value_count = max(max_value_count, len(values))
        groups = _refine_groups(groups, codes)
        if groups.max(initial=-1) < 0:
            return None
        shuffled_groups = _refine_groups(shuffled_groups, rng.permutation(codes))
    groups, shuffled_groups = (np.where(g < 0, np.arange(row_count), row_count + g) for g in (groups, shuffled_groups))
    count, shuffled_count = len(np.unique(groups)), len(np.unique(shuffled_groups))
    is_chance = count > MAX_DISTINCT_RATIO * shuffled_count and row_count - count < 3 * (row_count - shuffled_count)
    is_chance &= column_count > 1  # shuffling a single column shows nothing
    return groups if count >= MIN_DISTINCT_ROWS and max_value_count >= count / 2 and not is_chance else None


def _refine_groups(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Split groups of equal rows by one more column. A row that equals no other has the group -1."""
    tied_indices, refined = np.flatnonzero(groups >= 0), np.full(len(groups), -1)
    keys = groups[tied_indices] * (codes.max(initial=0) + 1) + codes[tied_indices]
    _, tied_groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    refined[tied_indices] = np.where(sizes[tied_groups] > 1, tied_groups, -1)
    return refined
