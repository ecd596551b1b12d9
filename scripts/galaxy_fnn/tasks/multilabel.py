"""Multilabel classification. `y` has a 0/1 column for each of `classes`."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from galaxy_fnn.errors import Message
from galaxy_fnn.io.columns import match_pattern
from galaxy_fnn.io.parsing import Categories, normalize_key, normalize_text
from galaxy_fnn.io.table import Table
from galaxy_fnn.options.exchange import ImportOptions
from galaxy_fnn.tasks.base import generate_names, parse_names
from galaxy_fnn.tasks.classification import ClassificationTask, get_sort_key, validate_class_count

LABEL_SEPARATOR = re.compile(r"[,;|]")


class MultilabelTask(ClassificationTask):
    name = "multilabel"

    is_list_column: bool = False  # the table has all labels in one column, as in "a,b"

    @classmethod
    def from_table(cls, table: Table, names: list[str], positive: str | None) -> Self:
        if len(names) > 1 or is_indicator_column(table.parse_categories(names[0])):
            validate_class_count(len(names), names[0])
            return cls(names=names, classes=names)
        counts = Counter(label for cell in table.parse_categories(names[0]).spellings for label in split_labels(cell))
        label_by_key = {normalize_key(label): label for label, _ in reversed(counts.most_common())}
        validate_class_count(len(label_by_key), names[0])
        return cls(names=names, classes=sorted(label_by_key.values(), key=get_sort_key), is_list_column=True)

    @classmethod
    def from_network(cls, output_count: int, first_class: int, options: ImportOptions) -> Self:
        labels = parse_names(options.classes or options.target, output_count, "classes", "output")
        labels = labels or generate_names("label", output_count)
        if options.classes and options.target and output_count > 1:
            return cls(names=[str(options.target[0])], classes=labels, is_list_column=True)
        return cls(names=labels, classes=labels)

    def read_targets(self, table: Table, names: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        if not self.is_list_column:
            return np.column_stack([table.parse_booleans(name) for name in names]), []
        column = table.parse_categories(names[0])
        index_by_key = {normalize_key(label): index for index, label in enumerate(self.classes)}
        indicators = np.zeros((len(column.spellings) + 1, len(self.classes)))  # the last row is for empty cells
        unseen = set()
        for code, spelling in enumerate(column.spellings):
            for label in split_labels(spelling):
                if normalize_key(label) in index_by_key:
                    indicators[code, index_by_key[normalize_key(label)]] = 1
                else:
                    unseen.add(label)
        is_listed = (column.codes >= 0) | match_pattern(table.get_text(names[0]), r"^\s*[-–—]*\s*$")  # unlike NA
        return np.where(is_listed[:, None], indicators[column.codes], np.nan), sorted(unseen)

    def check_test_targets(self, y: np.ndarray, unseen: list[str], role: str) -> list[Message]:
        return [Message("unseen_labels", labels=unseen)] if unseen else []

    def get_class_mask(self, y: np.ndarray, index: int) -> np.ndarray:
        return np.asarray(y[:, index] == 1)

    def get_confidences(self, y_true: np.ndarray, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known_mask = ~np.isnan(y_true)
        return probabilities[known_mask], y_true[known_mask] == 1

    def get_likelihoods(self, y_true: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return np.asarray(y_true * probabilities + (1 - y_true) * (1 - probabilities))

    def count_class_units(self, y: np.ndarray, units: np.ndarray) -> np.ndarray:
        counts = np.array([len(np.unique(units[column == value])) for column in y.T[:50] for value in (0, 1)])
        return np.asarray(counts[counts > 0])

    def predict_labels(self, estimates: np.ndarray, threshold: float) -> np.ndarray:
        return (estimates > threshold).astype(float)

    def format_columns(self, y: np.ndarray, prefix: str, unseen: Sequence[str] = ()) -> dict[str, Any]:
        if not self.is_list_column:
            return super().format_columns(y, prefix)
        labels = np.array(self.classes, dtype=object)
        return {prefix + self.names[0]: [",".join(labels[mask]) for mask in y == 1]}


def split_labels(cell: str) -> list[str]:
    return [label for part in LABEL_SEPARATOR.split(cell) if (label := normalize_text(part).strip("[]'\" "))]


def is_indicator_column(column: Categories) -> bool:
    return column.is_boolean() or {normalize_key(spelling) for spelling in column.spellings[:9]} <= {"0", "1"}


def has_label_lists(column: Categories) -> bool:
    """A list consists of labels that also occur alone; "Smith, J." is one label."""
    lists = [[normalize_key(label) for label in split_labels(spelling)] for spelling in column.spellings[:5000]]
    single_labels = {labels[0] for labels in lists if len(labels) == 1}
    return any(len(labels) > 1 and single_labels.issuperset(labels) for labels in lists)
